module job

go 1.24

require mr v0.0.0

replace mr => ./mr
