package mr

import (
	oldrand "math/rand"
	"math/rand/v2"
	"sync/atomic"
	_ "unsafe" // For go:linkname.
)

//go:linkname globalRand math/rand/v2.globalRand
var globalRand *rand.Rand

//go:linkname oldGlobalRand math/rand.globalRandGenerator
var oldGlobalRand atomic.Pointer[oldrand.Rand]

// seedRandom gives a task numbers of its own. The runtime seeds itself as it starts, alike in
// every task, and has no public way to do so again.
func seedRandom(seed uint64) {
	globalRand = rand.New(rand.NewPCG(seed, seed))
	oldGlobalRand.Store(oldrand.New(oldrand.NewSource(int64(seed))))
}
