// Package mr writes MapReduce jobs for mr.
//
// A job is a program whose main function declares steps. Each task runs main again, up to the
// call that is given the task's function. So a function can capture whatever main computed, and
// main must do the same on every run.
package mr

import (
	"fmt"
	"runtime"
	"strings"
	"unsafe"
)

//go:linkname jobMain main.main
func jobMain()

var (
	// The entry that this task is looking for; empty in the driver.
	wanted  string
	entries int
	// A result<_, string> is laid out like an option whose value is the error.
	outcome option[abiString]
)

//go:wasmexport mr:job/driver@0.1.0#run
func runDriver() unsafe.Pointer {
	runMain()
	return unsafe.Pointer(&outcome)
}

//go:wasmexport mr:job/mapper@0.1.0#run
func runMapper(entry, length uint32) unsafe.Pointer {
	wanted = string(abiString{entry, length}.slice())
	return runDriver()
}

//go:wasmexport mr:job/reducer@0.1.0#run
func runReducer(entry, length uint32) unsafe.Pointer {
	return runMapper(entry, length)
}

// failure ends the job with a message and no trace.
type failure string

func runMain() {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case failure:
			outcome = option[abiString]{true, lendString(printable(string(problem)))}
		default:
			outcome = option[abiString]{true, lendString(printable(fmt.Sprint("panic: ", problem, trace())))}
		}
	}()
	jobMain()
	if wanted != "" {
		panic(failure("main declared other steps in a task than in the driver; it must do the " +
			"same on every run, so use mr.Seed() for its random choices"))
	}
}

// printable mends a message that quotes a row, since the host takes only UTF-8.
func printable(message string) string {
	return strings.ToValidUTF8(message, "\uFFFD")
}

// trace leaves out the arguments that debug.Stack shows, since the host finds the row at fault
// by failing again with the same message.
func trace() string {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	var text strings.Builder
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		// An export is named like "mr:job/driver@0.1.0#run".
		name, _, _ := strings.Cut(strings.Replace(frame.Function, ":", ".", 1), ".")
		if name != "mr" && name != "runtime" && name != "" {
			fmt.Fprintf(&text, "\n%s\n\t%s:%d", frame.Function, frame.File, frame.Line)
		}
	}
	return text.String()
}

// entryOf names a task. In the task that is looking for it, it runs it and does not return.
func entryOf(task func()) string {
	entries++
	entry := fmt.Sprint("function-", entries)
	if entry == wanted {
		// The first call of the task's interface tells the host that the replay is over.
		seedRandom(hostTaskSeed())
		running = true
		task()
		flushNamed()
		hostFinish()
	}
	return entry
}
