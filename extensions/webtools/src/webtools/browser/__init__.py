"""The user's own browser, with no network of its own: the guarded client makes its requests.

`programs` finds it, `keeper` keeps one running, and `rendering` reads a page in it. Nothing is
imported here, so that asking whether there is a browser costs nothing.
"""
