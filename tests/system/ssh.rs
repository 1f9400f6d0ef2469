//! Sessions on other machines. A machine is a world behind an sshd of the test's own, with its own keys, on loopback.

use std::net::TcpListener;

use serde_json::json;

use crate::support::{Call, Running, World, await_some, eventually, is_alive, quote};
use crate::{bash, save_program, workstation};

pub struct Host {
    _sshd: Running,
    pub world: World,
}

impl Host {
    /// Afterwards `ssh NAME` reaches it from `client`, which reads no configuration or key but its own.
    pub fn start(name: &str, client: &World) -> Self {
        let world = workstation();
        let path =
            bash(&world, "cd ..; for key in host user; do ssh-keygen -qt ed25519 -N '' -f $key; done; echo $PATH", 0);
        let [root, home] = [world.root(), &world.home()].map(|path| path.display().to_string());
        let settings = format!(
            "HostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\nAuthenticationMethods publickey\n\
             StrictModes no\nPermitUserRC no\nPidFile none\nSetEnv HOME={home} SIDECALL_HOME={root}/state PATH={path}"
        );
        let (sshd, port) = await_some("a port for sshd", || listen(&world, &settings));

        let known = world.write("../known", format!("{name} {}", world.read("../host.pub").unwrap()));
        let entry = format!(
            "Host {name}\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {name}\nUserKnownHostsFile {}\n\
             IdentityFile {root}/user\nIdentitiesOnly yes\nBatchMode yes\n",
            known.display()
        );
        let config = client.write("../ssh_config", client.read("../ssh_config").unwrap_or_default() + &entry);
        // Ssh finds its usual configuration by the user's entry in passwd, whatever HOME says.
        save_program(client, "bin/ssh", &format!("#!/bin/sh\nexec /usr/bin/ssh -F {} \"$@\"\n", quote(config)));
        Self { _sshd: sshd, world }
    }
}

/// `None` if the port was taken between our look at it and the server's.
fn listen(world: &World, settings: &str) -> Option<(Running, u16)> {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let config = world.write("../sshd_config", format!("ListenAddress 127.0.0.1:{port}\n{settings}"));
    let log = world.write("../sshd.log", "");
    let mut sshd = Call::new(world.program("/usr/sbin/sshd")).arg("-Df").arg(config).arg("-E").arg(&log).spawn();
    let listens = await_some("sshd's first words", || {
        let (ended, said) = (sshd.child.try_wait().unwrap().is_some(), world.read(&log).unwrap());
        assert!(!ended || said.contains("Address already in use"), "sshd did not start: {said}");
        (ended || said.contains("Server listening")).then_some(!ended)
    });
    listens.then_some((sshd, port))
}

#[test]
fn launch_returns_and_the_session_outlives_the_connection() {
    let client = workstation();
    // With a terminal, sshd hangs it up at the end; without one, it waits for whoever holds its pipes.
    for (name, ssh) in [("plain", "ssh"), ("terminal", "ssh -qtt")] {
        let host = Host::start(name, &client);
        let cwd = host.world.cwd().display().to_string();
        let launch = format!("sidecall launch job '[[gate gate]] [[say through]]' --cwd {cwd} --no-wait");
        bash(&client, &format!("{ssh} {name} {}", quote(launch)), 0);
        let running = host.world.await_state("job", "running");
        host.world.write("gate", "");
        client.bash(&format!("ssh {name} sidecall wait job")).run().ok().has(json!({"text": "through"}));
        assert!(is_alive(running.pid("sidecar_pid")) && is_alive(running.pid("agent_pid")));
        assert_eq!(host.world.agents_started().len(), 1);
    }
}

#[test]
fn a_dropped_connection_stops_nothing() {
    let client = workstation();
    let host = Host::start("far", &client);
    host.world.ok("launch job");
    let prompt = "exec ssh -qtt far sidecall prompt job \"'[[gate gate]] [[say through]]'\" --key once";
    let connection = client.bash(prompt).spawn();
    host.world.await_state("job", "running");
    drop(connection);
    let is_caller = |(_, command): &(u32, String)| command.contains("prompt job");
    eventually("the hang-up", || !host.world.processes().iter().any(is_caller));
    host.world.write("gate", "");
    client.bash(&prompt.replace("-qtt", "")).run().ok().has(json!({"text": "through", "replayed": true}));
    assert_eq!(host.world.prompts_received().len(), 1);
}
