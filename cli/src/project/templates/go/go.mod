module job

go 1.27

require mr v0.0.0

replace mr => ./mr
