;; A job that connects to $PORT on 127.0.0.1, and fails with WASI's error code if it is refused.
(component
  (import "wasi:sockets/network@0.2.0" (instance $network
    (export "network" (type (sub resource)))
    (type $codes (enum "unknown" "access-denied" "not-supported" "invalid-argument" "out-of-memory"
      "timeout" "concurrency-conflict" "not-in-progress" "would-block" "invalid-state"
      "new-socket-limit" "address-not-bindable" "address-in-use" "remote-unreachable"
      "connection-refused" "connection-reset" "connection-aborted" "datagram-too-large"
      "name-unresolvable" "temporary-resolver-failure" "permanent-resolver-failure"))
    (export "error-code" (type (eq $codes)))
    (type $families (enum "ipv4" "ipv6"))
    (export "ip-address-family" (type (eq $families)))
    (type $short (record (field "port" u16) (field "address" (tuple u8 u8 u8 u8))))
    (export "ipv4-socket-address" (type $v4 (eq $short)))
    (type $long (record (field "port" u16) (field "flow-info" u32)
      (field "address" (tuple u16 u16 u16 u16 u16 u16 u16 u16)) (field "scope-id" u32)))
    (export "ipv6-socket-address" (type $v6 (eq $long)))
    (type $either (variant (case "ipv4" $v4) (case "ipv6" $v6)))
    (export "ip-socket-address" (type (eq $either)))))
  (alias export $network "network" (type $net))
  (alias export $network "error-code" (type $error))
  (alias export $network "ip-address-family" (type $family))
  (alias export $network "ip-socket-address" (type $address))
  (import "wasi:sockets/instance-network@0.2.0" (instance $own-network
    (export "instance-network" (func (result (own $net))))))
  (import "wasi:sockets/tcp@0.2.0" (instance $tcp
    (export "tcp-socket" (type $socket (sub resource)))
    (export "[method]tcp-socket.start-connect" (func (param "self" (borrow $socket))
      (param "network" (borrow $net)) (param "remote-address" $address) (result (result (error $error)))))))
  (alias export $tcp "tcp-socket" (type $tcp-socket))
  (import "wasi:sockets/tcp-create-socket@0.2.0" (instance $create
    (export "create-tcp-socket" (func (param "address-family" $family)
      (result (result (own $tcp-socket) (error $error)))))))

  (core module $Heap
    (memory (export "memory") 1)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
  (core instance $heap (instantiate $Heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "realloc" (core func $realloc))
  (core func $network (canon lower (func $own-network "instance-network")))
  (core func $create (canon lower (func $create "create-tcp-socket") (memory $memory)))
  (core func $connect (canon lower (func $tcp "[method]tcp-socket.start-connect") (memory $memory)))
  (core module $Job
    (import "host" "memory" (memory 1))
    (import "host" "network" (func $network (result i32)))
    (import "host" "create" (func $create (param i32 i32)))
    (import "host" "connect" (func $connect
      (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)))
    (data (i32.const 64) "refused with error ?")
    ;; An `err` of that text.
    (data (i32.const 128) "\01\00\00\00\40\00\00\00\14\00\00\00")
    (func $refused (param $code i32) (result i32)
      (i32.store8 (i32.const 83) (i32.add (local.get $code) (i32.const 48)))
      (i32.const 128))
    (func (export "run") (param i32 i32) (result i32)
      (call $create (i32.const 0) (i32.const 0))
      (if (i32.load8_u (i32.const 0)) (then (return (call $refused (i32.load8_u (i32.const 4))))))
      (call $connect (i32.load (i32.const 4)) (call $network)
        (i32.const 0) (i32.const $PORT) (i32.const 127) (i32.const 0) (i32.const 0) (i32.const 1)
        (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0)
        (i32.const 0))
      (if (i32.load8_u (i32.const 0)) (then (return (call $refused (i32.load8_u (i32.const 1))))))
      (i32.const 512)))
  (core instance $job (instantiate $Job (with "host" (instance
    (export "memory" (memory $memory)) (export "network" (func $network))
    (export "create" (func $create)) (export "connect" (func $connect))))))
  (func $run (param "entry" string) (result (result (error string)))
    (canon lift (core func $job "run") (memory $memory) (realloc $realloc)))
  (instance $mapper (export "run" (func $run)))
  (export "mr:job/mapper@0.1.0" (instance $mapper)))
