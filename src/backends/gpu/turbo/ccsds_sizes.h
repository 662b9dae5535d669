#pragma once

// The most subwindows in a window of a CCSDS turbo block. With more, a GPU's threads would be too
// few, and their checkpoints would not fit in its cache.
#define GPU_SUBWINDOWS 9
// The threads that run together, and so take a bundle of windows.
#define GPU_BUNDLE_THREADS 32
