"""Search inside one site, through what the site itself publishes.

`discovery` gathers the site's `indexes` and `links` into a `catalogue`. `searching` reads the pages
that the catalogue favours, within the limits of a `crawl`, and `jobs` ranks their passages. GitHub
and Stack Exchange are too large for that, and are asked through their `apis`.
"""
