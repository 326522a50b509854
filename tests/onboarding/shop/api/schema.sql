drop table if exists items;
create table items (id serial primary key, name text);
insert into items (name) values ('Milk');
