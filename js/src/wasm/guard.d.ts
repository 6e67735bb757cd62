// The build writes this file for each runtime.
export declare function load(): WebAssembly.Module;
