SELECT id, quantity + 1, quantity - id, quantity * price, quantity % 2, -quantity FROM orders;
----
10 | 3 | -8 | 9.0 | 0 | -2
11 | 2 | -10 | 18.25 | 1 | -1
12 | 6 | -7 | 22.5 | 1 | -5
13 | NULL | NULL | NULL | NULL | NULL
14 | 2 | -13 | 4.75 | 1 | -1
15 | 0 | -16 | -18.25 | -1 | 1
16 | 4 | -13 | NULL | 1 | -3
17 | 1 | -17 | 0.0 | 0 | 0

SELECT id, quantity / 2, price / 4 FROM orders;
----
10 | 1.0 | 1.125
11 | 0.5 | 4.5625
12 | 2.5 | 1.125
13 | NULL | 0.775
14 | 0.5 | 1.1875
15 | -0.5 | 4.5625
16 | 1.5 | NULL
17 | 0.0 | 0.775

SELECT id FROM orders WHERE NOT (quantity > 1 OR price < 4);
----
11
14
15

SELECT id, quantity > 1 AND price < 5, quantity > 1 OR price < 5 FROM orders;
----
10 | true | true
11 | false | false
12 | true | true
13 | NULL | true
14 | false | true
15 | false | false
16 | NULL | true
17 | false | true

SELECT id FROM orders WHERE quantity BETWEEN 1 AND 3 AND price NOT BETWEEN 4.6 AND 5;
----
10
11

SELECT id, person IN (1, 3), person NOT IN (1, NULL) FROM orders;
----
10 | true | false
11 | true | false
12 | false | NULL
13 | true | NULL
14 | NULL | NULL
15 | false | NULL
16 | false | NULL
17 | true | false

SELECT name FROM people WHERE name LIKE '_j%n' OR name LIKE '%a';
----
Ada
Björn
Dara

SELECT name FROM people WHERE name LIKE '%!_5!%' ESCAPE '!';
----
Eli_5%

SELECT name FROM people WHERE name NOT LIKE '%e%';
----
Ada
Björn
Dara
Eli_5%

SELECT id FROM people WHERE city IS NULL OR born IS NULL OR name IS NOT NULL AND height IS NULL;
----
3
4
5

SELECT id, CASE WHEN height > 1.8 THEN 'tall' WHEN height > 1.65 THEN 'middling' END FROM people;
----
1 | middling
2 | tall
3 | NULL
4 | NULL
5 | NULL
6 | tall

SELECT id, CASE item WHEN 'tea' THEN 1 WHEN 'pot' THEN 2.5 ELSE 0 END FROM orders;
----
10 | 1.0
11 | 2.5
12 | 1.0
13 | 0.0
14 | 1.0
15 | 2.5
16 | 0.0
17 | 0.0

SELECT id, CASE WHEN quantity <> 0 THEN 6 / quantity END FROM orders;
----
10 | 3.0
11 | 6.0
12 | 1.2
13 | NULL
14 | 6.0
15 | -6.0
16 | 2.0
17 | NULL

SELECT coalesce(city, name, 'none'), coalesce(boss, 0) FROM people;
----
Dara | 2
Lima | 1
Lima | 3
Oslo | 0
Oslo | 1
Pune | 9

SELECT CAST(price AS BIGINT), CAST(quantity AS DOUBLE), CAST(price AS DECIMAL(6, 1)), CAST(id AS STRING) FROM orders;
----
18 | -1.0 | 18.3 | 15
18 | 1.0 | 18.3 | 11
3 | 0.0 | 3.1 | 17
3 | NULL | 3.1 | 13
4 | 1.0 | 4.8 | 14
4 | 2.0 | 4.5 | 10
4 | 5.0 | 4.5 | 12
NULL | 3.0 | NULL | 16

SELECT CAST('12' AS INT) + 1, CAST('2024-02-29' AS DATE), CAST('1.5' AS DOUBLE);
----
13 | 2024-02-29 | 1.5

SELECT id FROM orders WHERE day >= DATE '2024-02-29' AND day < '2025-01-01';
----
11
12
13

SELECT id, day + INTERVAL '1' MONTH, day - INTERVAL 1 YEAR, day + INTERVAL '30' DAY FROM orders;
----
10 | 2024-02-29 | 2023-01-31 | 2024-03-01
11 | 2024-03-29 | 2023-02-28 | 2024-03-30
12 | 2024-04-01 | 2023-03-01 | 2024-03-31
13 | 2025-01-31 | 2023-12-31 | 2025-01-30
14 | 2025-02-01 | 2024-01-01 | 2025-01-31
15 | 2025-04-15 | 2024-03-15 | 2025-04-14
16 | NULL | NULL | NULL
17 | 2025-07-30 | 2024-06-30 | 2025-07-30

SELECT year(born), month(born), extract(DAY FROM born), extract(YEAR FROM born) FROM people;
----
1979 | 7 | 31 | 1979
1985 | 12 | 10 | 1985
1990 | 1 | 31 | 1990
1990 | 2 | 28 | 1990
2000 | 2 | 29 | 2000
NULL | NULL | NULL | NULL

SELECT substring(name, 2, 3), substring(name FROM 3), substring(name, -2), substr(city, 0, 2) FROM people;
----
NULL | NULL | NULL | Li
ara | ra | ra | NULL
da | a | da | Os
hen | en | en | Li
jör | örn | rn | Os
li_ | i_5% | 5% | Pu

SELECT 0.1 + 0.2 = 0.3, 12345678901234.56 * 98765432109876.54;
----
true | 1219326311370217133348575181.2224

SELECT "double quotes", 'it\'s' FROM cities WHERE country > 'Norway' AND country <> 'Peru';
----
double quotes | it's
