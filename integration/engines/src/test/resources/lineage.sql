-- Every kind of statement, each followed by the lineage that it must give:
--   "=> inputs -> outputs" is a process,
--   "ran:" one of its executions, with what that wrote,
--   "<-" the lineage of a column, and "(computed)" that it is no plain copy.
-- Literals and secrets hold zq7marker or 7654321, which must be found nowhere afterwards.

CREATE DATABASE lin COMMENT 'lineage';
USE lin;
SET hive.stats.column.autogather=true;

CREATE TABLE orders (id int, customer int, amount int, region string) ${acid};
CREATE TABLE customers (id int, name string) ${acid};

INSERT INTO orders VALUES (1, 1, 7654321, 'due:east'), (2, 2, 5, 'west');
-- =>  -> orders
--    ran: INSERT orders

INSERT INTO customers VALUES (1, 'zq7marker'), (2, 'it\'s zq7marker');
-- =>  -> customers
--    ran: INSERT customers

SET hive.stats.column.autogather=false;

CREATE TABLE totals AS
SELECT concat(c.name, 'it\'s zq7marker') AS label, sum(o.amount) AS total, count(*) AS n, 7654321 AS k
FROM orders o JOIN customers c ON o.customer = c.id -- zq7marker
GROUP BY c.name;
-- => customers, orders -> totals
--    ran: CREATE totals
--    totals.label <- customers.name (computed)
--    totals.n <- customers, orders (computed)
--    totals.total <- orders.amount (computed)

CREATE VIEW big (order_id, doubled) AS SELECT id, amount * 2 FROM orders WHERE region <> 'zq7marker';
-- => orders -> big
--    ran:
--    big.doubled <- orders.amount (computed)
--    big.order_id <- orders.id

-- The second definition replaces the first, although the view has another name by then.
CREATE VIEW draft AS SELECT id, amount FROM orders;
ALTER VIEW draft RENAME TO people;
ALTER VIEW people AS SELECT id, upper(name) AS name FROM customers;
-- => customers -> people
--    ran:
--    ran:
--    people.id <- customers.id
--    people.name <- customers.name (computed)

CREATE VIEW swapped AS SELECT id FROM orders;
CREATE OR REPLACE VIEW swapped (b, a) AS SELECT name, id FROM customers;
-- => customers -> swapped
--    ran:
--    ran:
--    swapped.a <- customers.id
--    swapped.b <- customers.name

-- The process reads the view, and each column comes from the table under it.
CREATE TABLE copied (id int, amount int) ${acid};
SET hive.stats.column.autogather=true;
INSERT INTO copied SELECT order_id, doubled FROM big;
SET hive.stats.column.autogather=false;
INSERT INTO copied SELECT order_id, doubled FROM big;
-- => big -> copied
--    ran: INSERT copied
--    ran: INSERT copied
--    copied.amount <- orders.amount (computed)
--    copied.id <- orders.id

CREATE TABLE by_region (id int) PARTITIONED BY (day string, region string) ${acid};
INSERT OVERWRITE TABLE by_region PARTITION (day='mon', region) SELECT id, region FROM orders;
-- => orders -> by_region
--    ran: INSERT_OVERWRITE by_region day=mon/region=due%3Aeast day=mon/region=west
--    by_region.id <- orders.id
--    by_region.region <- orders.region

-- Both targets have a column named x.
CREATE TABLE one (x int) ${acid};
CREATE TABLE two (x int) PARTITIONED BY (day string) ${acid};
FROM orders
INSERT INTO one SELECT id
INSERT INTO two PARTITION (day='tue') SELECT amount WHERE amount < 7654321;
-- => orders -> one, two
--    ran: INSERT one; INSERT two day=tue
--    one.x <- orders.id
--    two.x <- orders.amount

CREATE MATERIALIZED VIEW sums AS SELECT region, sum(amount) AS total FROM orders GROUP BY region;
-- => orders -> sums
--    ran: CREATE sums
--    sums.region <- orders.region
--    sums.total <- orders.amount (computed)

UPDATE orders SET amount = customer + 7654321 WHERE id = 2;
-- =>  -> orders
--    ran: UPDATE orders
--    orders.amount <- orders.customer (computed)

ALTER MATERIALIZED VIEW sums REBUILD;
-- => orders -> sums
--    ran: INSERT_OVERWRITE sums
--    sums.region <- orders.region
--    sums.total <- orders.amount (computed)

DELETE FROM by_region WHERE id = 1;
-- =>  -> by_region
--    ran: DELETE by_region day=mon/region=due%3Aeast

MERGE INTO copied t USING orders o ON t.id = o.id
WHEN MATCHED THEN UPDATE SET amount = o.customer
WHEN NOT MATCHED THEN INSERT VALUES (o.id, o.amount);
-- => orders -> copied
--    ran: MERGE copied
--    copied.amount <- orders.amount, orders.customer
--    copied.id <- orders.id

INSERT OVERWRITE DIRECTORY '${files}/out' SELECT id FROM customers;
-- => customers -> ${files}/out
--    ran:

CREATE TABLE loaded (line string) PARTITIONED BY (day string);
LOAD DATA LOCAL INPATH '${files}/out' INTO TABLE loaded PARTITION (day='wed');
-- => ${files}/out -> loaded
--    ran: INSERT loaded day=wed

EXPORT TABLE loaded TO '${files}/export';
-- => loaded -> ${files}/export
--    ran:

IMPORT TABLE imported FROM '${files}/export';
-- => ${files}/export -> imported
--    ran: INSERT imported day=wed

-- A LOAD that has to find the partitions in the rows.
CREATE TABLE sorted (line string) PARTITIONED BY (day string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA INPATH '${files}/rows' INTO TABLE sorted;
-- => ${files}/rows -> sorted
--    ran: INSERT sorted day=thu

EXPORT TABLE one TO '${files}/acid';
-- => one -> ${files}/acid
--    ran:

CREATE EXTERNAL TABLE on_hdfs (a int) LOCATION 'hdfs://localhost:8020/data/Events/';
-- => hdfs://localhost:8020/data/Events -> on_hdfs
--    ran:

CREATE EXTERNAL TABLE on_s3 (a int) LOCATION 's3a://id:zq7marker@lake/raw/Events'
TBLPROPERTIES ('fs.s3a.secret.key'='zq7marker', 'source'='jdbc:mysql://db/shop?password=zq7marker');
-- => s3a://lake/raw/Events/ -> on_s3
--    ran:

-- Lineage passes through temporary tables, also a renamed one, and from its latest rows only.
CREATE TEMPORARY TABLE scratch AS SELECT amount AS v FROM orders;
INSERT OVERWRITE TABLE scratch SELECT id + 7654321 FROM customers;
ALTER TABLE scratch RENAME TO scratch2;
CREATE TABLE through ${acid} AS SELECT v FROM scratch2;
-- => customers -> through
--    ran: CREATE through
--    through.v <- customers.id (computed)

CREATE TEMPORARY EXTERNAL TABLE landing (line string) LOCATION '${files}/out';
CREATE TABLE landed ${acid} AS SELECT line FROM landing;
-- => ${files}/out -> landed
--    ran: CREATE landed

SET hive.optimize.cte.materialize.threshold=1;
CREATE TABLE stored_cte (top int) ${acid};
WITH peak AS (SELECT max(amount) AS top FROM orders) INSERT INTO stored_cte SELECT top FROM peak;
-- => orders -> stored_cte
--    ran: INSERT stored_cte
--    stored_cte.top <- orders.amount (computed)

-- None of these gives lineage, and only the SELECT counts as a read.
EXPLAIN INSERT INTO one SELECT id FROM customers;
EXPLAIN ANALYZE INSERT INTO one SELECT id FROM customers;
ANALYZE TABLE customers COMPUTE STATISTICS;
ANALYZE TABLE customers COMPUTE STATISTICS FOR COLUMNS;
DESCRIBE customers;
SELECT name FROM people WHERE name <> 'zq7marker';
ALTER TABLE customers SET TBLPROPERTIES ('password'='zq7marker');
