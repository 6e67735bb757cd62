-- Format 2. `PRAGMA application_id` says that the file is an index, and `user_version` its format.
-- SQLite does not notice a changed byte, so each row has the CRC-32 of its other columns.
CREATE TABLE about (json TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE texts (number INTEGER PRIMARY KEY, body BLOB NOT NULL, checksum INTEGER NOT NULL);
-- An origin ends in '/', and the first is ''. From format 2 on, a name that starts with 'terms:'
-- has what a page or a tdmrep.json says of a use.
-- Each row names the next, or '' at the end, which proves that none
-- between them was lost. format.rs has the layout of `history`.
CREATE TABLE sites (
    origin TEXT PRIMARY KEY,
    next TEXT NOT NULL,
    history BLOB NOT NULL,
    checksum INTEGER NOT NULL
) WITHOUT ROWID;
