//! What Linux's `/proc` says of a service's processes and of its port.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// A socket's state in `/proc/net/tcp`.
const LISTENING: &str = "0A";

/// Whether something outside the process group is known to listen on `port`.
pub(super) fn has_listener_outside(port: u16, group: u32) -> bool {
    let mut sockets = listening_on(port);
    let Some(members) = members(group) else {
        return false;
    };
    for member in members {
        // A process that has changed its user does not show its files, and may hold any socket.
        let Ok(files) = fs::read_dir(member.join("fd")) else {
            if member.exists() {
                return false;
            }
            continue;
        };
        for file in files.flatten() {
            if let Ok(target) = fs::read_link(file.path()) {
                sockets.remove(&target);
            }
        }
    }
    !sockets.is_empty()
}

/// Whether the group is known to have no process but those that have ended and wait to be reaped.
/// In a container with no init they wait for ever.
pub(super) fn has_ended(group: u32) -> bool {
    members(group).is_some_and(|members| members.is_empty())
}

/// The sockets that listen on `port`, named as the links in a process's `fd` folder name them.
fn listening_on(port: u16) -> BTreeSet<PathBuf> {
    let suffix = format!(":{port:04X}");
    let mut sockets = BTreeSet::new();
    for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
        for line in fs::read_to_string(table).unwrap_or_default().lines() {
            let fields: Vec<_> = line.split_whitespace().collect();
            if let [_, address, _, LISTENING, _, _, _, _, _, inode, ..] = fields[..]
                && address.ends_with(&suffix)
            {
                sockets.insert(format!("socket:[{inode}]").into());
            }
        }
    }
    sockets
}

/// The folder of each live process in `group`, if processes can be listed.
fn members(group: u32) -> Option<Vec<PathBuf>> {
    group_of(Path::new("/proc/self"))?;
    let entries = fs::read_dir("/proc").ok()?.flatten();
    let folders = entries.map(|entry| entry.path());
    Some(folders.filter(|it| group_of(it) == Some(group)).collect())
}

/// The group of the process with this folder, unless it has ended.
fn group_of(folder: &Path) -> Option<u32> {
    let stat = fs::read(folder.join("stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The program's name comes first, in brackets, and may hold anything.
    let (_, after_name) = stat.rsplit_once(')')?;
    let mut fields = after_name.split_whitespace();
    if fields.next()? == "Z" {
        return None;
    }
    fields.nth(1)?.parse().ok()
}
