"""Search inside one site, through what the site itself publishes.

`discovery` gathers the site's `indexes`, `sitemaps` and `links` into a `kept` `catalogue`.
`searching` reads the best `leads`, within the limits of a `crawl`, and `ranking` compares their
passages. GitHub and Stack Exchange are too large for that, and are asked through their `apis`.
"""
