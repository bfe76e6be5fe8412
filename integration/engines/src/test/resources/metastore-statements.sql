-- Every kind of statement that changes the metastore. $DIR is an empty directory.
-- After each CHECK, Atlas must hold what the metastore does.
CREATE DATABASE Shop COMMENT 'the "shop"' WITH DBPROPERTIES ('team' = 'sales');
CREATE DATABASE archive;
ALTER DATABASE shop SET DBPROPERTIES ('team' = 'ventes é');
ALTER DATABASE shop SET OWNER ROLE public;
CREATE TABLE shop.Customers (Id int COMMENT 'key', name varchar(20), home struct<City:string>)
  COMMENT 'two\nlines, 日本語 \\' STORED AS ORC;
CREATE EXTERNAL TABLE shop.orders (id bigint, total decimal(10,2))
  PARTITIONED BY (Day string COMMENT 'when', hour string)
  CLUSTERED BY (id) SORTED BY (total DESC) INTO 2 BUCKETS STORED AS ORC LOCATION '$DIR/orders';
CREATE TABLE shop.events (id int) PARTITIONED BY (day string);
CREATE TABLE shop.staged LIKE shop.events;
CREATE TABLE shop.plain (id int);
CREATE TABLE shop.ledger (id int, amount int) STORED AS ORC TBLPROPERTIES ('transactional' = 'true');
CREATE TABLE shop.journal (id int) PARTITIONED BY (day string)
  TBLPROPERTIES ('transactional' = 'true', 'transactional_properties' = 'insert_only');
CREATE VIEW shop.names AS SELECT name FROM shop.customers;
CREATE TEMPORARY TABLE shop.scratch (id int);
ALTER TABLE shop.orders ADD PARTITION (day = '2024-01-01', hour = '03:00')
  PARTITION (day = 'A/b c=é', hour = '4') LOCATION '$DIR/elsewhere';
CHECK;

INSERT INTO shop.plain VALUES (1), (2), (3);
SET hive.exec.dynamic.partition.mode=nonstrict;
INSERT INTO shop.events PARTITION (day) VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, NULL);
INSERT INTO shop.events PARTITION (day = 'a') VALUES (5);
INSERT INTO shop.ledger VALUES (1, 10), (2, 20);
INSERT INTO shop.journal PARTITION (day = 'a') VALUES (1);
CREATE TABLE shop.copied STORED AS ORC AS SELECT * FROM shop.plain;
CREATE MATERIALIZED VIEW shop.totals AS SELECT id, sum(amount) total FROM shop.ledger GROUP BY id;
ANALYZE TABLE shop.events PARTITION (day) COMPUTE STATISTICS NOSCAN;
CHECK;

ALTER TABLE shop.customers SET TBLPROPERTIES ('comment' = 'people', 'tier' = 'gold');
ALTER TABLE shop.customers UNSET TBLPROPERTIES ('tier');
ALTER TABLE shop.customers SET OWNER USER etl;
ALTER TABLE shop.plain ADD COLUMNS (note int COMMENT 'free text');
ALTER TABLE shop.plain CHANGE COLUMN note remark int FIRST;
ALTER TABLE shop.plain SET SERDEPROPERTIES ('field.delim' = '\t');
ALTER TABLE shop.events ADD COLUMNS (source string) CASCADE;
ALTER TABLE shop.staged ADD COLUMNS (source string);
ALTER TABLE shop.orders CLUSTERED BY (id, total) INTO 4 BUCKETS;
ALTER TABLE shop.orders SET LOCATION '$DIR/orders2';
ALTER TABLE shop.orders PARTITION (day = '2024-01-01', hour = '03:00') SET LOCATION '$DIR/moved';
ALTER TABLE shop.events PARTITION (day = 'b') SET FILEFORMAT SEQUENCEFILE;
ALTER TABLE shop.events PARTITION (day = 'c') RENAME TO PARTITION (day = 'd');
ALTER TABLE shop.staged EXCHANGE PARTITION (day = 'd') WITH TABLE shop.events;
ALTER VIEW shop.names AS SELECT id, name FROM shop.customers;
ALTER VIEW shop.names RENAME TO shop.people;
TRUNCATE TABLE shop.ledger;
TRUNCATE TABLE shop.journal PARTITION (day = 'a');
CHECK;

ALTER TABLE shop.events RENAME TO shop.visits;
ALTER TABLE shop.journal RENAME TO archive.journal;
ALTER TABLE shop.orders RENAME TO archive.old_orders;
ALTER TABLE shop.visits DROP PARTITION (day = 'b');
ALTER TABLE archive.old_orders DROP PARTITION (day < 'B');
DROP TABLE shop.copied;
CREATE TABLE shop.copied (other string);
DROP VIEW shop.people;
DROP MATERIALIZED VIEW shop.totals;
CHECK;

DROP DATABASE archive CASCADE;
CHECK;
