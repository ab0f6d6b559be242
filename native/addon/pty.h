// Pseudo-terminals. No call blocks, and no program inherits either end by chance.
#pragma once

#include "../posix/os.h"

namespace job::pty {

// The master comes first.
OsError open(Pair& ends, int columns, int rows);
OsError resize(int master, int columns, int rows);

// The end-of-file character, while the terminal gathers input into lines. Otherwise -1.
int lineEndingKey(int slave);
// Whether the terminal makes signals of Ctrl-C and its like.
bool keysSignal(int slave);
// Types the end-of-file character, unless earlier input is still unread. Returns whether it did.
bool offerEndOfFile(int master, int slave);
// Has the kernel send INT, QUIT or TSTP to the foreground group.
bool signalForeground(int master, int signal);
// For any terminal: turns off all processing of its output.
void passOutputThrough(int fd);

}  // namespace job::pty
