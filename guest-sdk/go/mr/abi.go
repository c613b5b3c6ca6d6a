package mr

import "unsafe"

// The imports of job.wit, in the canonical ABI. mr checks them against it when it loads the job.
// A string argument is passed as an address and a length, and an option as a flag before those.

//go:wasmimport mr:job/context@0.1.0 param
func hostParam(name string, result unsafe.Pointer)

//go:wasmimport mr:job/context@0.1.0 read-side
func hostReadSide(name string, offset uint64, length uint32, result unsafe.Pointer)

//go:wasmimport mr:job/context@0.1.0 seed
func hostSeed() uint64

//go:wasmimport mr:job/task@0.1.0 position
func hostPosition(result unsafe.Pointer)

//go:wasmimport mr:job/task@0.1.0 seed
func hostTaskSeed() uint64

//go:wasmimport mr:job/task@0.1.0 next-batch
func hostNextBatch(result unsafe.Pointer)

//go:wasmimport mr:job/task@0.1.0 origin
func hostOrigin(row uint32, result unsafe.Pointer)

//go:wasmimport mr:job/task@0.1.0 next-groups
func hostNextGroups(result unsafe.Pointer)

//go:wasmimport mr:job/task@0.1.0 more-values
func hostMoreValues(piece uint32, result unsafe.Pointer)

//go:wasmimport mr:job/task@0.1.0 emit
func hostEmit(isNamed bool, name string, bytes *byte, length uint32, spans *uint32, count, width uint32)

//go:wasmimport mr:job/task@0.1.0 count
func hostCount(counter string, by int64)

//go:wasmimport mr:job/task@0.1.0 add
func hostAdd(total string, by float64)

//go:wasmimport mr:job/task@0.1.0 reject
func hostReject(row uint32, reason string)

//go:wasmimport mr:job/task@0.1.0 progress
func hostProgress()

//go:wasmimport mr:job/task@0.1.0 finish
func hostFinish()

//go:wasmimport mr:job/plan@0.1.0 describe
func hostDescribe(about string, parameters, count uint32)

//go:wasmimport mr:job/plan@0.1.0 output
func hostOutput(name string, key, keyCount, value, valueCount, columns, columnCount uint32)

//go:wasmimport mr:job/plan@0.1.0 [constructor]step
func hostStep(key, keyCount, value, valueCount uint32) handle

//go:wasmimport mr:job/plan@0.1.0 [resource-drop]step
func hostDrop(step handle)

//go:wasmimport mr:job/plan@0.1.0 [method]step.map-input
func hostMapInput(step handle, isNamed bool, name, format string,
	columns, columnCount, settings, settingCount uint32, hasEntry bool, entry string)

//go:wasmimport mr:job/plan@0.1.0 [method]step.map-step
func hostMapStep(step, source handle, hasEntry bool, entry string)

//go:wasmimport mr:job/plan@0.1.0 [method]step.map-nothing
func hostMapNothing(step handle, hasTasks bool, tasks uint32, entry string)

//go:wasmimport mr:job/plan@0.1.0 [method]step.aggregate
func hostAggregate(step handle, folds, count uint32)

//go:wasmimport mr:job/plan@0.1.0 [method]step.combine
func hostCombine(step handle, entry string)

//go:wasmimport mr:job/plan@0.1.0 [method]step.reduce
func hostReduce(step handle, entry string, key, keyCount, value, valueCount uint32)

//go:wasmimport mr:job/plan@0.1.0 [method]step.set
func hostSet(step handle, setting, value string)

//go:wasmimport mr:job/plan@0.1.0 [method]step.publish
func hostPublish(step handle, isNamed bool, name string, columns, count uint32)

//go:wasmimport mr:job/plan@0.1.0 [method]step.counter
func hostCounter(step handle, name string) int64

//go:wasmimport mr:job/plan@0.1.0 [method]step.total
func hostTotal(step handle, name string) float64

//go:wasmimport mr:job/plan@0.1.0 [method]step.collect
func hostCollect(step handle, result unsafe.Pointer)

type handle uint32

// list is also a string, as a list of bytes.
type list[T any] struct{ address, length uint32 }

type option[T any] struct {
	isSome bool
	value  T
}

type abiString = list[byte]

type abiBatch struct {
	bytes list[byte]
	spans list[uint32]
	width uint32
}

type abiGroups struct {
	keys, values abiBatch
	sizes        list[uint32]
	unfinished   bool
}

type abiOrigin struct {
	file   abiString
	offset uint64
}

type abiParameter struct {
	name, kind, help abiString
	fallback         option[abiString]
	required         bool
}

type abiColumn struct {
	name option[abiString]
	kind abiString
}
