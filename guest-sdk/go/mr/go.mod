module mr

go 1.27
