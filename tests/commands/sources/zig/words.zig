//! Counts words: as the mapper it prints each with 1, and otherwise it adds up each key's numbers.
const std = @import("std");
const Io = std.Io;

var input: [1 << 16]u8 = undefined;
var output: [1 << 16]u8 = undefined;

pub fn main(init: std.process.Init) !void {
    var stdin = Io.File.stdin().readerStreaming(init.io, &input);
    var stdout = Io.File.stdout().writerStreaming(init.io, &output);
    const arguments = try init.minimal.args.toSlice(init.arena.allocator());
    if (std.mem.eql(u8, arguments[0], "map")) {
        try map(&stdin.interface, &stdout.interface);
    } else {
        try addUp(init.gpa, &stdin.interface, &stdout.interface);
    }
    try stdout.interface.flush();
}

fn map(lines: *Io.Reader, out: *Io.Writer) !void {
    while (try lines.takeDelimiter('\n')) |line| {
        var words = std.mem.tokenizeAny(u8, line, " \t");
        while (words.next()) |word| try out.print("{s}\t1\n", .{word});
    }
}

fn addUp(allocator: std.mem.Allocator, lines: *Io.Reader, out: *Io.Writer) !void {
    var word: std.ArrayList(u8) = .empty;
    defer word.deinit(allocator);
    var sum: u64 = 0;
    while (try lines.takeDelimiter('\n')) |line| {
        var fields = std.mem.splitScalar(u8, line, '\t');
        const key = fields.first();
        if (!std.mem.eql(u8, key, word.items)) {
            if (sum > 0) try out.print("{s}\t{d}\n", .{ word.items, sum });
            word.clearRetainingCapacity();
            try word.appendSlice(allocator, key);
            sum = 0;
        }
        sum += try std.fmt.parseInt(u64, fields.rest(), 10);
    }
    if (sum > 0) try out.print("{s}\t{d}\n", .{ word.items, sum });
}
