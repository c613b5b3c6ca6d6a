package mr

import (
	"flag"
	"fmt"
	"slices"
	"unsafe"
)

// Describe takes the place of flag.Parse, and comes first in main. It says what the job does,
// makes each flag a parameter, and sets the flags from --param. required names those that have
// no default.
func Describe(about string, required ...string) {
	var parameters []abiParameter
	flag.VisitAll(func(f *flag.Flag) {
		isRequired := slices.Contains(required, f.Name)
		parameters = append(parameters, abiParameter{
			lendString(f.Name), lendString(kindOfFlag(f)), lendString(f.Usage),
			option[abiString]{!isRequired, lendString(f.DefValue)}, isRequired,
		})
	})
	for _, name := range required {
		if flag.Lookup(name) == nil {
			panic(fmt.Sprintf("the required parameter %q is not a flag", name))
		}
	}
	list := lend(parameters)
	hostDescribe(about, list.address, list.length)
	flag.VisitAll(func(f *flag.Flag) {
		value := receive(
			func(result unsafe.Pointer) { hostParam(f.Name, result) },
			func(param option[abiString]) string { return string(param.value.slice()) })
		if value == f.DefValue && !slices.Contains(required, f.Name) {
			return
		}
		if err := flag.Set(f.Name, value); err != nil {
			panic(failure(fmt.Sprintf("--param %s=%s: %v", f.Name, value, err)))
		}
	})
}

func kindOfFlag(f *flag.Flag) string {
	if getter, ok := f.Value.(flag.Getter); ok {
		switch getter.Get().(type) {
		case int, int64, uint, uint64:
			return "int"
		case float64:
			return "float"
		case bool:
			return "bool"
		}
	}
	return "text"
}

// Seed is --seed, the same in main and in every task.
func Seed() uint64 {
	return hostSeed()
}
