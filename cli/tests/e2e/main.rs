//! The real binary, driven from outside: its commands, and its daemon over the wire.

#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod answers;
mod background;
mod bench;
mod commands;
mod conditions;
mod damage;
mod demo;
mod disk;
mod doctor;
mod examples;
mod fleet;
mod guide;
mod harness;
mod home;
mod hook;
mod hosts;
mod init;
mod install;
mod keys;
mod kills;
mod limits;
mod mcp;
mod monitoring;
mod operating;
mod outages;
mod pools;
mod protocol;
mod publishing;
mod quorums;
mod receiver;
mod record;
mod reload;
mod reopening;
mod replay;
mod retention;
mod secrets;
mod service;
mod stored;
mod suggest;
mod tls;
mod watch;
mod webhook;
mod workbench;
mod wrapping;
