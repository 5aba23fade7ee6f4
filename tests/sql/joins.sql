SELECT name, item FROM people p, orders o WHERE p.id = o.person;
----
Ada | cup
Ada | pot
Ada | tea
Björn | mug
Björn | tea
Chen | cup

SELECT name, item FROM people p INNER JOIN orders o ON p.id = o.person AND quantity > 1;
----
Ada | tea
Björn | mug
Björn | tea

SELECT name, item FROM people p LEFT JOIN orders o ON p.id = o.person AND quantity > 1;
----
Ada | tea
Björn | mug
Björn | tea
Chen | NULL
Dara | NULL
Eli_5% | NULL
NULL | NULL

SELECT name, item FROM people p LEFT OUTER JOIN orders o ON p.id = o.person WHERE quantity > 1;
----
Ada | tea
Björn | mug
Björn | tea

SELECT name FROM people p LEFT JOIN orders o ON p.id = o.person WHERE o.id IS NULL;
----
Dara
Eli_5%
NULL

SELECT name, item FROM people p RIGHT JOIN orders o ON p.id = o.person AND city = 'Oslo';
----
Ada | cup
Ada | pot
Ada | tea
Björn | mug
Björn | tea
NULL | cup
NULL | pot
NULL | tea

SELECT name, item FROM people p FULL JOIN orders o ON p.id = o.person;
----
Ada | cup
Ada | pot
Ada | tea
Björn | mug
Björn | tea
Chen | cup
Dara | NULL
Eli_5% | NULL
NULL | NULL
NULL | pot
NULL | tea

SELECT p.id, c.country FROM people p CROSS JOIN cities c WHERE p.id > 4;
----
5 | Austria
5 | Norway
5 | Nowhere
5 | Peru
6 | Austria
6 | Norway
6 | Nowhere
6 | Peru

SELECT name FROM people p SEMI JOIN orders o ON p.id = o.person;
----
Ada
Björn
Chen

SELECT name FROM people p LEFT SEMI JOIN orders o ON p.id = o.person AND o.quantity > p.id;
----
Ada
Björn

SELECT name FROM people p ANTI JOIN cities c ON p.city = c.city;
----
Dara
Eli_5%

SELECT o.id FROM orders o LEFT ANTI JOIN people p ON p.id = o.person AND height > 1.8;
----
10
11
13
14
15
17

SELECT * FROM people JOIN cities USING (city);
----
Lima | 3 | Chen | 2000-02-29 | NULL | 1 | Peru | 10092000
Lima | 6 | NULL | 1990-01-31 | 1.93 | 3 | Peru | 10092000
Oslo | 1 | Ada | 1985-12-10 | 1.71 | NULL | Norway | 717000
Oslo | 2 | Björn | 1990-02-28 | 1.85 | 1 | Norway | 717000

SELECT city, name, country FROM people FULL JOIN cities USING (city);
----
Graz | NULL | Austria
Lima | Chen | Peru
Lima | NULL | Peru
NULL | Dara | NULL
NULL | NULL | Nowhere
Oslo | Ada | Norway
Oslo | Björn | Norway
Pune | Eli_5% | NULL

SELECT a.name, b.name FROM people a JOIN people b ON a.boss = b.id;
----
Björn | Ada
Chen | Ada
Dara | Björn
NULL | Chen

SELECT a.id, b.id FROM people a JOIN people b ON a.height < b.height AND a.id > b.id;
----
4 | 1
4 | 2
5 | 1
5 | 2

SELECT a.id, b.id FROM people a LEFT JOIN people b ON a.id + 1 = b.id * 2;
----
1 | 1
2 | NULL
3 | 2
4 | NULL
5 | 3
6 | NULL

SELECT p.id, o.id FROM people p JOIN orders o ON (p.id = o.person AND item = 'tea') OR (p.id = o.person AND price > 10);
----
1 | 10
1 | 11
2 | 12

SELECT country, item FROM orders o, cities c, people p WHERE p.id = o.person AND p.city = c.city;
----
Norway | cup
Norway | mug
Norway | pot
Norway | tea
Norway | tea
Peru | cup

SELECT country, name, item FROM cities c LEFT JOIN (people p JOIN orders o ON p.id = o.person) ON p.city = c.city;
----
Austria | NULL | NULL
Norway | Ada | cup
Norway | Ada | pot
Norway | Ada | tea
Norway | Björn | mug
Norway | Björn | tea
Nowhere | NULL | NULL
Peru | Chen | cup

SELECT /*+ MERGE(p), SHUFFLE_HASH(c) */ country, o.id FROM orders o JOIN people p ON p.id = o.person JOIN cities c ON p.city = c.city;
----
Norway | 10
Norway | 11
Norway | 12
Norway | 16
Norway | 17
Peru | 13
