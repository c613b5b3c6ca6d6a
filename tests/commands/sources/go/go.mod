module commands

go 1.24
