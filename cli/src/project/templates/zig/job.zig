const std = @import("std");
const mr = @import("mr/mr.zig");

pub const panic = std.debug.FullPanic(mr.fail);

fn split(line: mr.Row, out: *mr.Out, _: mr.Context) callconv(.c) void {
    var words = std.mem.tokenizeAny(u8, line[0].slice(), &std.ascii.whitespace);
    while (words.next()) |word| out.emit(&.{mr.text(word)});
}

export fn mr_main() void {
    mr.describe("Counts how often each word occurs.", &.{});
    const words = mr.Step.new("text", null);
    words.mapLines(split, null);
    words.aggregate("count");
    words.publish(null, null);
}
