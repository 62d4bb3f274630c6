"""All work whose cost a page decides runs in readers: processes that are capped and can be stopped.

`pool` lends them out, `reader` and `inside` are their two sides, and `jobs` is what they do.
"""
