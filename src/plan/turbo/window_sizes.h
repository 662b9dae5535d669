// How a GPU cuts a turbo block into windows, each of which one thread runs.
#pragma once

// Every block size is a whole number of subwindows. A block's last window may be shorter.
#define SUBWINDOW_STEPS 8
#define WINDOW_SUBWINDOWS 6
#define WINDOW_STEPS (WINDOW_SUBWINDOWS * SUBWINDOW_STEPS)
