module commands

go 1.27
