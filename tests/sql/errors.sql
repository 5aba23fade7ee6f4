SELECT nmae FROM people;
---- error
line 1, column 8
did you mean 'name'?

SELECT name FROM poeple;
---- error
did you mean 'people'?

SELECT name FORM people;
---- error
did you mean FROM?

SELECT id FROM people, orders;
---- error
ambiguous

SELECT name, count(*) FROM people;
---- error
GROUP BY

SELECT name FROM people WHERE count(*) > 1;
---- error
WHERE

SELECT name + 1 FROM people;
---- error
column 8

SELECT rank() OVER (ORDER BY id) FROM people;
---- error
not supported

SELECT id FROM people EXCEPT SELECT person FROM orders;
---- error
not supported

SELECT * FROM people NATURAL JOIN cities;
---- error
not supported

SELECT id FROM people LIMIT 1 OFFSET 1;
---- error
not supported

SELECT city FROM people GROUP BY ROLLUP (city);
---- error
not supported

DELETE FROM people;
---- error
not supported

SELECT 'open FROM people;
---- error
this quote is not closed

SELECT id FROM people ORDER BY 3;
---- error
3

SELECT id FROM people UNION ALL SELECT id, item FROM orders;
---- error
columns

SELECT 6 / quantity FROM orders;
---- error
division by zero

SELECT 9223372036854775807 + id FROM people;
---- error
overflow

SELECT CAST(name AS INT) FROM people;
---- error
is not a value of the type bigint

SELECT (SELECT id FROM people);
---- error
more than one row
