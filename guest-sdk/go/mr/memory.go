package mr

import (
	"runtime/debug"
	"unsafe"
)

var (
	// Set while the host is writing a result.
	receiving bool
	// What the host has allocated for that result, which nothing else points to yet.
	received [][]uint64
	// What main has lent to the host by address, which keeps it off the stack and alive.
	lent []any
	// The words that the host has allocated since the collector last had a chance to start.
	unseen uint32

	// For the WASI adapter, which wants two pages before Go's runtime is up, and the entry's name.
	early     [(2<<16 + 1024) / 8]uint64
	earlyUsed uint32
)

//go:wasmimport wasi_snapshot_preview1 adapter_monotonic_clock_set_paused
func pauseClock(paused bool)

// It must not touch the runtime until the host is known to be writing a result.
//
//go:wasmexport cabi_realloc
//go:nosplit
func realloc(_, _, _, size uint32) uint32 {
	words := size/8 + 1
	if receiving {
		return allocate(words)
	}
	earlyUsed += words
	_ = early[earlyUsed]
	return uint32(uintptr(unsafe.Pointer(&early[earlyUsed-words])))
}

func allocate(words uint32) uint32 {
	unseen += words
	received = append(received, make([]uint64, words))
	return listOf(received[len(received)-1]).address
}

// receive calls an import that returns lists, and has lift turn them into slices.
// A guest may not call out of realloc, so meanwhile the collector is off, and the WASI adapter
// answers for the clock that the allocator reads.
func receive[Result, T any](call func(unsafe.Pointer), lift func(Result) T) T {
	result := new(Result)
	percent := debug.SetGCPercent(-1)
	pauseClock(true)
	receiving = true
	call(unsafe.Pointer(result))
	receiving = false
	pauseClock(false)
	lifted := lift(*result)
	received = nil
	debug.SetGCPercent(percent)
	if unseen > 1<<17 {
		// A job that allocates nothing itself would never collect. A large allocation checks.
		unseen, received = 0, [][]uint64{make([]uint64, 1<<13)}
	}
	return lifted
}

func (l list[T]) slice() []T {
	if l.length == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Add(nil, l.address)), l.length)
}

func listOf[T any](items []T) list[T] {
	return list[T]{uint32(uintptr(unsafe.Pointer(unsafe.SliceData(items)))), uint32(len(items))}
}

func lend[T any](items []T) list[T] {
	lent = append(lent, items)
	return listOf(items)
}

func lendString(text string) abiString {
	return lend([]byte(text))
}

func lendStrings(texts []string) list[abiString] {
	items := make([]abiString, len(texts))
	for at, text := range texts {
		items[at] = lendString(text)
	}
	return lend(items)
}
