"""Site and per-user entropy of a JSON-lines file, in DuckDB. Arguments: the file, and threads."""

import json
import sys

import duckdb

# Users and pages are hashed, as navtropy's are, so that sorting and grouping move no strings.
# One sort of all clicks measured faster than a window partitioned by user.
QUERY = """
WITH clicks AS (
    SELECT hash(site) AS site, hash(site, "user") AS who, hash(page) AS page,
           epoch_us(ts) AS ts
    FROM read_json($file, format = 'newline_delimited',
                   columns = {site: 'VARCHAR', "user": 'VARCHAR', page: 'VARCHAR', ts: 'TIMESTAMP'})
), steps AS MATERIALIZED (
    SELECT site, who, page,
           CASE WHEN who = lag(who) OVER visit AND ts - lag(ts) OVER visit <= $gap
                THEN lag(page) OVER visit END AS source,
           coalesce(lead(who) OVER visit != who OR lead(ts) OVER visit - ts > $gap,
                    true) AS leaves
    FROM clicks WINDOW visit AS (ORDER BY who, ts)
), user_links AS MATERIALIZED (
    SELECT site, who, source, target, count(*) AS n
    FROM (SELECT site, who, source, page AS target FROM steps
          UNION ALL SELECT site, who, page, NULL FROM steps WHERE leaves)
    GROUP BY ALL
), user_pages AS (
    SELECT site, who, sum(n)::BIGINT AS total, sum(n * log2(n)) AS weight, source
    FROM user_links GROUP BY site, who, source
), users AS (
    SELECT site, sum(total * log2(total) - weight) / sum(total) AS entropy,
           sum(total) FILTER (source IS NOT NULL) AS clicks
    FROM user_pages GROUP BY site, who
), site_pages AS (
    SELECT site, sum(n) AS total, sum(n * log2(n)) AS weight
    FROM (SELECT site, source, sum(n)::BIGINT AS n FROM user_links GROUP BY site, source, target)
    GROUP BY site, source
)
SELECT entropy, user_entropy_mean, users
FROM (SELECT site, sum(total * log2(total) - weight) / sum(total) AS entropy
      FROM site_pages GROUP BY site)
JOIN (SELECT site, avg(entropy) FILTER (clicks >= 5) AS user_entropy_mean, count(*) AS users
      FROM users GROUP BY site) USING (site)
"""

connection = duckdb.connect(config={"threads": sys.argv[2], "preserve_insertion_order": False})
connection.execute("SET enable_progress_bar = false")
result = connection.execute(QUERY, {"file": sys.argv[1], "gap": 30 * 60 * 10**6})
names = [column[0] for column in result.description]
print(json.dumps([dict(zip(names, row, strict=True)) for row in result.fetchall()]))
