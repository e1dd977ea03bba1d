"""Which requests are page views, of which page, by which user, and in what order."""
