//! What a project in each language holds, and the commands that build it.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    Go,
    // Before JavaScript, since a TypeScript project comes to hold `job.js` as well.
    #[value(alias = "ts")]
    Typescript,
    #[value(alias = "js")]
    Javascript,
    C,
    #[value(alias = "c++")]
    Cpp,
    Zig,
}

pub struct Recipe {
    /// The file that an author starts with. A project is known by it.
    pub source: &'static str,
    /// The folder of `guest-sdk` that becomes the project's `mr`.
    pub sdk: &'static str,
    /// What builds leave behind, beside the module.
    pub ignored: &'static str,
    /// Each tool with its arguments, in which `MODULE` is what to write, and `*.c` is a pattern.
    pub commands: &'static [(Tool, &'static str)],
}

pub struct Tool {
    /// The names that it may be installed under.
    pub programs: &'static [&'static str],
    pub environment: &'static [(&'static str, &'static str)],
    pub installation: &'static str,
}

impl Language {
    pub fn name(self) -> String {
        self.to_possible_value().expect("none is hidden").get_name().into()
    }

    pub fn recipe(self) -> Recipe {
        let (source, sdk, ignored, commands): (_, _, _, &[_]) = match self {
            Self::Rust => ("src/lib.rs", "rust", "/target\n", &[BUILD_RUST]),
            Self::Python => ("job.py", "python/mr", "__pycache__/\n", &[BUILD_PYTHON]),
            Self::Go => ("job.go", "go/mr", "", &[BUILD_GO]),
            Self::Typescript => {
                ("job.ts", "js/mr", "/node_modules\n/*.js\n", &[(TSC, ""), BUILD_JS])
            }
            Self::Javascript => ("job.js", "js/mr", "/node_modules\n", &[BUILD_JS]),
            Self::C => ("job.c", "c/mr", "", &[BUILD_C]),
            Self::Cpp => ("job.cpp", "c/mr", "", &[BUILD_CPP]),
            Self::Zig => ("job.zig", "c/mr", "", &[BUILD_ZIG]),
        };
        Recipe { source, sdk, ignored, commands }
    }
}

const BUILD_RUST: (Tool, &str) = (CARGO, "build --release --target wasm32-unknown-unknown");
const BUILD_PYTHON: (Tool, &str) = (
    COMPONENTIZE_PY,
    "--quiet --wit-path mr/job.wit --world job --bindings-module mr_wit componentize \
     mr._exports --output MODULE",
);
// The SDK seeds the generators of `math/rand`, which are private.
const BUILD_GO: (Tool, &str) =
    (GO, "build -trimpath -buildmode=c-shared -ldflags=-checklinkname=0 -o MODULE");
const BUILD_JS: (Tool, &str) = (
    COMPONENTIZE_QJS,
    "--js mr/exports.js --module-root . --wit mr/job.wit --world job --sync --output MODULE",
);
const BUILD_C: (Tool, &str) = (
    ZIG,
    "cc -target wasm32-wasi -mexec-model=reactor -O2 -flto -msimd128 -mbulk-memory -std=gnu23 \
     *.c mr/*.c -o MODULE",
);
// `zig c++` takes one standard for all files, and refuses that of C++ for C.
const BUILD_CPP: (Tool, &str) = (
    ZIG,
    "build-exe -target wasm32-wasi -mcpu=generic+simd128+bulk_memory -mexec-model=reactor \
     -O ReleaseFast -flto -lc++ -cflags -std=gnu++23 -fno-exceptions -- *.cpp \
     -cflags -std=gnu23 -- *.c mr/*.c -femit-bin=MODULE",
);
const BUILD_ZIG: (Tool, &str) = (
    ZIG,
    "build-exe -target wasm32-wasi -mcpu=generic+simd128 -mexec-model=reactor -O ReleaseSafe -lc \
     job.zig -cflags -std=gnu23 -- mr/*.c -femit-bin=MODULE",
);

const CARGO: Tool = Tool {
    programs: &["cargo"],
    environment: &[],
    installation: "install Rust 1.100 or later from https://rustup.rs, then run `rustup target \
                   add wasm32-unknown-unknown`",
};
const COMPONENTIZE_PY: Tool = Tool {
    programs: &["componentize-py"],
    environment: &[],
    installation: "run `pipx install componentize-py==0.26.0`, or `pip install` the same in a \
                   virtual environment",
};
const GO: Tool = Tool {
    programs: &["go"],
    environment: &[("GOOS", "wasip1"), ("GOARCH", "wasm")],
    installation: "install Go 1.27 or later from https://go.dev/dl, or run `brew install go`",
};
const COMPONENTIZE_QJS: Tool =
    Tool { programs: &["componentize-qjs"], environment: &[], installation: NPM_INSTALL };
const TSC: Tool = Tool { programs: &["tsc"], environment: &[], installation: NPM_INSTALL };
const ZIG: Tool = Tool {
    programs: &["zig", "python-zig"],
    environment: &[],
    installation: "run `pipx install ziglang==0.17.1`, or take Zig 0.17 from \
                   https://ziglang.org/download; it compiles C and C++ too",
};

const NPM_INSTALL: &str = "run `npm install` in the project's folder; npm comes with Node.js, of \
                           which this needs 26 or later, from https://nodejs.org";
