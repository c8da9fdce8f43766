// Finds the files that have been moved: they go on where they stopped, and any other file counts as new.
#pragma once

#include "input/lineup.h"

// Within a file system, a file keeps its inode. A log's own position is left to rotation_follow.
void moves_by_inode(const Families *families, const Positions *positions, const Circumstances *circumstances);

// A file that is moved to another file system, or compressed, has only its content and its time to be known by.
void moves_by_content(const Families *families, const Positions *positions);
