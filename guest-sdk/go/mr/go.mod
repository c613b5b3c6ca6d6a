module mr

go 1.24
