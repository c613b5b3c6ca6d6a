package mr

import (
	"io"
	"unsafe"
)

// SideFile is the content of the file given as --side NAME=PATH.
func SideFile(name string) []byte {
	content, _ := io.ReadAll(OpenSideFile(name))
	return content
}

// OpenSideFile reads such a file a piece at a time. It never gives an error but io.EOF.
func OpenSideFile(name string) io.Reader {
	return &sideFile{name: name}
}

type sideFile struct {
	name   string
	offset uint64
}

func (f *sideFile) Read(buffer []byte) (int, error) {
	length := copy(buffer, receive(func(result unsafe.Pointer) {
		hostReadSide(f.name, f.offset, uint32(len(buffer)), result)
	}, list[byte].slice))
	if length == 0 && len(buffer) > 0 {
		return 0, io.EOF
	}
	f.offset += uint64(length)
	return length, nil
}
