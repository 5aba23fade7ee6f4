SELECT count(*), count(quantity), sum(quantity), min(day), max(item), avg(quantity), sum(price) FROM orders;
----
8 | 7 | 11 | 2024-01-31 | tea | 1.5714285714285714 | 56.45

SELECT count(*), sum(quantity), min(item) FROM orders WHERE id < 0;
----
0 | NULL | NULL

SELECT item, count(*) FROM orders WHERE id < 0 GROUP BY item;
----

SELECT person, count(*), sum(quantity * price), avg(price) FROM orders GROUP BY person;
----
1 | 3 | 27.25 | 8.616666666666667
2 | 2 | 22.5 | 4.5
3 | 1 | NULL | 3.1
7 | 1 | -18.25 | 18.25
NULL | 1 | 4.75 | 4.75

SELECT count(DISTINCT item), count(DISTINCT person), count(*) FROM orders;
----
4 | 4 | 8

SELECT item, count(DISTINCT person), sum(quantity) FROM orders GROUP BY item;
----
cup | 2 | 0
mug | 1 | 3
pot | 2 | 0
tea | 2 | 8

SELECT year(day) AS y, count(*) FROM orders GROUP BY year(day) ORDER BY y;
----
NULL | 1
2024 | 4
2025 | 3

SELECT city, max(height) - min(height) FROM people GROUP BY 1;
----
Lima | 0.0
NULL | 0.0
Oslo | 0.14000000000000012
Pune | 0.0

SELECT item FROM orders GROUP BY item HAVING sum(quantity) > 0 AND count(*) > 1;
----
tea

SELECT item, sum(quantity) AS n FROM orders GROUP BY item HAVING n >= 3 ORDER BY count(*) DESC;
----
tea | 8
mug | 3

SELECT country, sum(CASE WHEN item = 'tea' THEN price ELSE 0 END) / sum(price) FROM orders o JOIN people p ON p.id = o.person JOIN cities USING (city) GROUP BY country;
----
Norway | 0.29654036243822074
Peru | 0.0
