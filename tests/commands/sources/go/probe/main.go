// Probe obeys each line of its input, to show what a command can see and do.
package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		verb, rest, _ := strings.Cut(strings.TrimRight(lines.Text(), "\t"), " ")
		switch verb {
		case "env":
			fmt.Println(os.Getenv(rest))
		case "read":
			content, err := os.ReadFile(rest)
			fmt.Println(string(content), err)
		case "write":
			fmt.Println(os.WriteFile(rest, nil, 0o600))
		case "list":
			fmt.Println(os.ReadDir(rest))
		case "stderr":
			fmt.Fprintln(os.Stderr, rest)
		case "sleep":
			start := time.Now()
			time.Sleep(time.Hour)
			fmt.Println(time.Since(start).Round(time.Minute))
		case "random":
			fmt.Println(rand.Uint64())
		case "exit":
			status, _ := strconv.Atoi(rest)
			os.Exit(status)
		case "echo":
			fmt.Println(rest)
		default:
			panic("unknown verb " + verb)
		}
	}
}
