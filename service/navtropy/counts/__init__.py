"""The tables of each site: pages, links, histories and time buckets."""
