SELECT * FROM cities;
----
Graz | Austria | 303000
Lima | Peru | 10092000
NULL | Nowhere | 0
Oslo | Norway | 717000

SELECT p.*, 1 AS one FROM people p WHERE id < 3;
----
1 | Ada | Oslo | 1985-12-10 | 1.71 | NULL | 1
2 | Björn | Oslo | 1990-02-28 | 1.85 | 1 | 1

SELECT `NAME` AS `full name`, City c FROM PEOPLE WHERE ID = 2;
----
Björn | Oslo

SELECT DISTINCT city FROM people;
----
Lima
NULL
Oslo
Pune

SELECT DISTINCT item, price FROM orders;
----
cup | 3.1
mug | NULL
pot | 18.25
tea | 4.5
tea | 4.75

SELECT 1 + 2 * 3, 'text', NULL IS NULL, TRUE;
----
7 | text | true | true

SELECT name FROM people ORDER BY height, id;
----
Chen
Dara
Eli_5%
Ada
Björn
NULL

SELECT name, height FROM people ORDER BY 2 DESC, 1;
----
NULL | 1.93
Björn | 1.85
Ada | 1.71
Dara | 1.6
Eli_5% | 1.6
Chen | NULL

SELECT id, born FROM people ORDER BY born NULLS LAST LIMIT 3;
----
4 | 1979-07-31
1 | 1985-12-10
6 | 1990-01-31

SELECT id, city FROM people ORDER BY city DESC NULLS FIRST, id DESC;
----
4 | NULL
5 | Pune
2 | Oslo
1 | Oslo
6 | Lima
3 | Lima

SELECT id, quantity * price AS total FROM orders ORDER BY total DESC, id LIMIT 4;
----
12 | 22.5
11 | 18.25
10 | 9.0
14 | 4.75

SELECT id FROM orders ORDER BY -id LIMIT 0;
----

CREATE TEMP VIEW tall AS SELECT * FROM people WHERE height > 1.8; SELECT name FROM tall;
----
Björn
NULL
