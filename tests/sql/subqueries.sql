SELECT who, n FROM (SELECT person, count(*) FROM orders GROUP BY person) AS t (who, n) WHERE n > 1;
----
1 | 3
2 | 2

WITH big AS (SELECT * FROM orders WHERE price > 4) SELECT a.id, b.id FROM big a JOIN big b ON a.person = b.person AND a.id < b.id;
----
10 | 11

SELECT city FROM people UNION ALL SELECT city FROM cities;
----
Graz
Lima
Lima
Lima
NULL
NULL
Oslo
Oslo
Oslo
Pune

SELECT id FROM people UNION SELECT person FROM orders ORDER BY 1;
----
NULL
1
2
3
4
5
6
7

SELECT name FROM people WHERE id IN (SELECT person FROM orders);
----
Ada
Björn
Chen

SELECT name FROM people WHERE id NOT IN (SELECT person FROM orders);
----

SELECT name FROM people WHERE id NOT IN (SELECT person FROM orders WHERE person IS NOT NULL);
----
Dara
Eli_5%
NULL

SELECT id FROM orders WHERE person NOT IN (SELECT id FROM people WHERE id < 0);
----
10
11
12
13
14
15
16
17

SELECT id FROM people p WHERE boss NOT IN (SELECT quantity FROM orders o WHERE o.person = p.id);
----
2
4
5
6

SELECT name FROM people p WHERE EXISTS (SELECT * FROM orders o WHERE o.person = p.id AND o.quantity <> p.id);
----
Ada
Björn

SELECT name FROM people p WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.person = p.id) OR city = 'Oslo';
----
Ada
Björn
Dara
Eli_5%
NULL

SELECT id FROM orders WHERE price > (SELECT avg(price) FROM orders);
----
11
15

SELECT name, (SELECT count(*) FROM orders o WHERE o.person = p.id) FROM people p;
----
Ada | 3
Björn | 2
Chen | 1
Dara | 0
Eli_5% | 0
NULL | 0

SELECT id FROM orders a WHERE quantity = (SELECT max(quantity) FROM orders b WHERE b.item = a.item);
----
11
12
16
17

SELECT (SELECT name FROM people WHERE id = 99), (SELECT max(people) FROM cities);
----
NULL | 10092000

SELECT item FROM orders GROUP BY item HAVING count(*) > (SELECT count(*) / 3 FROM people);
----
tea
