"""From a URL to what a reply shows of its page.

`loader` chooses between a kept snapshot and a new one, which `sources` makes during a `visit`.
`wish` decides where to read, `opened` asks a reader for that view, and `sharing` makes a call's
views fit one reply.
"""
