-- Each kind of state that one machine and a cluster share. No result depends on where commits fall.

-- Cursors and segments
CREATE STREAMING TABLE orders (CONSTRAINT has_amount EXPECT (amount > 0) ON VIOLATION DROP ROW)
AS SELECT * FROM STREAM topics.orders;

CREATE STREAMING TABLE notes AS SELECT * FROM STREAM topics.notes;

CREATE STREAMING TABLE raw_clicks
AS SELECT value, offset FROM STREAM read_kafka(subscribe => 'clicks', startingOffsets => 'earliest');

CREATE STREAMING TABLE every_type AS SELECT
  id, quantity::TINYINT AS tiny, nullif(quantity, 2)::SMALLINT AS small, quantity, amount,
  amount::DECIMAL(38, 18) AS wide, weight, weight::FLOAT AS single, quantity > 2 AS is_many, note,
  note::BINARY AS bytes, placed_at, placed_at::DATE AS day, placed_at::TIMESTAMP_NTZ AS local_at,
  make_time(quantity, 2, 3.5) AS clock, make_ym_interval(quantity) AS years,
  make_dt_interval(quantity) AS days, make_interval(0, quantity, 0, 2, 3) AS span,
  array(quantity, NULL) AS list, map(product, array(note)) AS lookup,
  named_struct('id', id, 'inner', named_struct('note', note)) AS nested,
  parse_json(to_json(named_struct('id', id, 'note', note))) AS document
FROM STREAM orders;

CREATE STREAMING TABLE founded (year INT);
CREATE FLOW founding AS INSERT INTO ONCE founded BY NAME SELECT 1999 AS year;

CREATE STREAMING TABLE shares TBLPROPERTIES (pipelines.onError = 'dead-letter')
AS SELECT id, 60 DIV (id % 50) AS share FROM STREAM orders;

-- Compaction: each file is a commit.
CREATE STREAMING TABLE readings
AS SELECT * FROM STREAM read_files('../../landing/readings', maxFilesPerTrigger => 1);

CREATE STREAMING TABLE readings_by_sensor CLUSTER BY (sensor)
TBLPROPERTIES (pipelines.retention = '5000 weeks')
AS SELECT * FROM STREAM readings;

CREATE STREAMING TABLE readings_by_both CLUSTER BY (sensor, level) AS SELECT * FROM STREAM readings;

CREATE STREAMING TABLE sensors TBLPROPERTIES (pipelines.changeFeed.retention = '365 days')
FLOW AUTO CDC FROM STREAM readings KEYS (sensor) SEQUENCE BY number;

CREATE MATERIALIZED VIEW sensor_levels AS SELECT sensor, sum(level) AS total FROM readings GROUP BY ALL;

CREATE MATERIALIZED VIEW listed
AS SELECT count(*) AS count FROM read_files('../../landing/stock', format => 'csv', header => true);

-- Streams with state
CREATE TEMPORARY VIEW timed_orders
AS SELECT * FROM STREAM orders WATERMARK placed_at DELAY OF INTERVAL 1 MINUTE;

CREATE TEMPORARY VIEW timed_clicks
AS SELECT * FROM STREAM topics.clicks WATERMARK clicked_at DELAY OF INTERVAL 1 MINUTE;

-- The late tick must meet the stored watermark. A run that reads all at once would keep it.
CREATE STREAMING TABLE tick_counts AS SELECT window.start, count(*) AS count
FROM STREAM topics.ticks WATERMARK ticked_at DELAY OF INTERVAL 1 MINUTE
WHERE NOT (is_late AND ${reads_all_at_once}) GROUP BY window(ticked_at, '1 minute');

CREATE STREAMING TABLE tumbling AS SELECT window.start, customer, count(*) AS count,
  sum(amount) AS total, max(note) AS note, count(DISTINCT product) AS products
FROM STREAM timed_orders GROUP BY window(placed_at, '3 minutes', '3 minutes', '100 seconds'), customer;

CREATE STREAMING TABLE sliding AS SELECT window.start, customer, count(*) AS count, min(amount) AS least
FROM STREAM timed_orders GROUP BY window(placed_at, '3 minutes', '1 minute'), customer;

CREATE STREAMING TABLE sessions AS SELECT session_window, customer, sum(amount) AS total
FROM STREAM timed_orders WHERE minute(placed_at) NOT IN (1, 5)
GROUP BY session_window(placed_at, '30 seconds'), customer;

CREATE STREAMING TABLE session_products
AS SELECT session_window, customer, count(DISTINCT product) AS products, median(amount) AS middle
FROM STREAM timed_orders WHERE minute(placed_at) NOT IN (1, 5)
GROUP BY session_window(placed_at, '30 seconds'), customer;

CREATE STREAMING TABLE running_totals
AS SELECT customer, sum(amount) AS total FROM STREAM orders GROUP BY customer;

CREATE STREAMING TABLE first_clicks AS SELECT DISTINCT ON (order_id) * FROM STREAM timed_clicks;
CREATE STREAMING TABLE distinct_clicks AS SELECT DISTINCT * FROM STREAM timed_clicks;
CREATE STREAMING TABLE products_sold AS SELECT DISTINCT product FROM STREAM orders;

CREATE STREAMING TABLE clicked_orders AS SELECT o.id, c.order_id, c.clicked_at
FROM STREAM timed_orders o FULL JOIN STREAM timed_clicks c
  ON c.order_id = o.id AND c.clicked_at BETWEEN o.placed_at AND o.placed_at + INTERVAL 90 SECONDS;

CREATE STREAMING TABLE paired_orders AS SELECT o.id, o.note, c.clicked_at
FROM STREAM orders o JOIN STREAM topics.clicks c ON c.order_id = o.id;

CREATE STREAMING TABLE priced_orders
AS SELECT o.id, p.price FROM STREAM orders o LEFT JOIN topics.products p USING (product);

-- AUTO CDC
SET pipelines.cdc.tombstoneGCThresholdInSeconds = 2000000000;

CREATE STREAMING TABLE customers FLOW AUTO CDC FROM STREAM topics.customer_events KEYS (customer)
APPLY AS DELETE WHEN op = 'delete' APPLY AS TRUNCATE WHEN op = 'truncate'
SEQUENCE BY sequence COLUMNS * EXCEPT (op);

CREATE TEMPORARY VIEW keyed_events AS SELECT * FROM STREAM topics.customer_events WHERE op <> 'truncate';

CREATE STREAMING TABLE customer_cells FLOW AUTO CDC FROM STREAM keyed_events KEYS (customer)
IGNORE NULL UPDATES APPLY AS DELETE WHEN op = 'delete' SEQUENCE BY sequence COLUMNS * EXCEPT (op);

CREATE STREAMING TABLE customer_history FLOW AUTO CDC FROM STREAM keyed_events KEYS (customer)
IGNORE NULL UPDATES APPLY AS DELETE WHEN op = 'delete' SEQUENCE BY sequence
COLUMNS * EXCEPT (op, sequence) STORED AS SCD TYPE 2 TRACK HISTORY ON (tier);

CREATE TEMPORARY VIEW customer_feed
AS SELECT * FROM STREAM customers WITH (readChangeFeed = true) WHERE _change_type <> 'update_preimage';

CREATE STREAMING TABLE customer_copy FLOW AUTO CDC FROM STREAM customer_feed KEYS (customer)
APPLY AS DELETE WHEN _change_type = 'delete' SEQUENCE BY _commit_version COLUMNS customer, tier;

CREATE STREAMING TABLE stock_dumps AS SELECT * FROM STREAM read_files(
  '../../landing/stock', format => 'csv', header => true, schema => 'day INT, product STRING, units INT');

CREATE STREAMING TABLE stock FLOW AUTO CDC
FROM SNAPSHOT (SELECT product, units FROM stock_dumps WHERE day = (SELECT day FROM current_snapshot_version()))
WITH VERSION (SELECT min(day) AS day FROM stock_dumps
  WHERE NOT EXISTS (SELECT * FROM last_snapshot_version()) OR day > (SELECT day FROM last_snapshot_version()))
KEYS (product) STORED AS SCD TYPE 2;

CREATE STREAMING TABLE articles FLOW AUTO CDC FROM STREAM topics.articles KEYS (id)
APPLY AS DELETE WHEN _op = 'd' SEQUENCE BY _sequence
COLUMNS * EXCEPT (_op, _sequence, _columns) COLUMNS TO UPDATE _columns;

-- Views. Most steps have one form for rows that are only added, and one for rows that change.
CREATE MATERIALIZED VIEW carts AS SELECT * FROM topics.carts;

CREATE MATERIALIZED VIEW order_figures AS SELECT customer, ${aggregates} FROM orders GROUP BY customer;
CREATE MATERIALIZED VIEW cart_figures AS SELECT customer, ${aggregates} FROM carts GROUP BY customer;

CREATE MATERIALIZED VIEW arrivals AS SELECT sensor, first(number) AS first, last(number) AS last,
  any_value(number) AS any, collect_list(number) AS numbers
FROM (SELECT customer AS sensor, id AS number FROM topics.orders WHERE id % 2 = 0) GROUP BY sensor;

CREATE MATERIALIZED VIEW rolled_up
AS SELECT customer, quantity, count(*) AS count FROM carts GROUP BY ROLLUP (customer, quantity);

CREATE MATERIALIZED VIEW visits AS SELECT session_window, customer, count(*) AS count
FROM carts GROUP BY session_window(placed_at, '30 seconds'), customer;

CREATE MATERIALIZED VIEW unordered
AS SELECT customer, product FROM carts EXCEPT ALL SELECT customer, product FROM orders WHERE id % 9 = 0;

CREATE MATERIALIZED VIEW cart_tiers
AS SELECT a.id, c.customer, c.tier FROM carts a FULL JOIN customers c USING (customer);

CREATE MATERIALIZED VIEW near_orders AS SELECT a.id, count(*) AS count, max(o.note) AS note
FROM carts a JOIN orders o ON o.quantity % 2 = a.quantity % 2 AND o.amount BETWEEN a.amount AND a.amount + 9
GROUP BY a.id;

CREATE MATERIALIZED VIEW cartless
AS SELECT id FROM orders WHERE id < 60 AND id NOT IN (SELECT id FROM carts);

CREATE MATERIALIZED VIEW top_orders AS SELECT customer, id FROM orders
QUALIFY row_number() OVER (PARTITION BY customer ORDER BY amount DESC, id) <= 3;

CREATE MATERIALIZED VIEW top_carts AS SELECT customer, id FROM carts
QUALIFY rank() OVER (PARTITION BY customer ORDER BY amount DESC) <= 2;

CREATE MATERIALIZED VIEW order_steps AS SELECT id, row_number() OVER w AS place, lag(note) OVER w AS before,
  sum(amount) OVER w AS so_far, max(note) OVER w AS greatest
FROM orders WINDOW w AS (ORDER BY amount, id);

CREATE MATERIALIZED VIEW cart_steps AS SELECT id, dense_rank() OVER w AS place, cume_dist() OVER w AS share,
  avg(amount) OVER (PARTITION BY customer ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS mean
FROM carts WINDOW w AS (PARTITION BY customer ORDER BY id);

-- These are held up by a failing row when the state is saved.
CREATE MATERIALIZED VIEW ratios AS SELECT id, 60 DIV divisor AS ratio FROM topics.faults;

CREATE MATERIALIZED VIEW only_owners AS SELECT f.id
FROM topics.faults f WHERE f.divisor = (SELECT divisor FROM topics.faults g WHERE g.owner = f.owner);

CREATE MATERIALIZED VIEW matched AS SELECT f.id, p.product
FROM topics.faults f LEFT JOIN topics.products p ON p.price = f.id AND p.price / f.divisor > 0;

CREATE FLOW owners AS INSERT INTO topics.owners BY NAME SELECT owner, id FROM topics.faults;

-- Output
CREATE FLOW large_orders AS INSERT INTO topics.large_orders BY NAME
SELECT id AS _key, map('product', product) AS _headers, placed_at AS _timestamp, 0 AS _partition, id
FROM STREAM orders WHERE amount > 50;

CREATE FLOW hooked_orders AS INSERT INTO webhooks.rows BY NAME SELECT id FROM STREAM orders WHERE id % 20 = 1;
