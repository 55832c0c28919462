//! A copy of the project to plant bugs in, kept between runs so that its builds stay warm.

use std::fs::{self, File};

use anyhow::Result;

use crate::project::{CHECKED, Files, Project};

pub struct Scratch {
    copy: Project,
    _lock: File,
}

impl Scratch {
    /// Makes the copy equal to the project, once no other process is using it.
    pub fn new(project: &Project) -> Result<Self> {
        let target = project.root.join("models/target");
        let root = target.join("gallery");
        fs::create_dir_all(&root)?;
        let lock = File::create(root.with_extension("lock"))?;
        lock.lock()?;

        // The dependencies are the project's own builds. The rest is built again for each bug, and
        // then needs few executions, so it is not optimised.
        let cargo_options = vec![
            format!(
                "--config=build.build-dir={}",
                toml_edit::Value::from(&*target.to_string_lossy())
            ),
            format!("--target-dir={}", root.join("target").display()),
            "--config=profile.release.opt-level=0".to_owned(),
            // The project's own tests are not optimised either. With no setting of their own, the
            // copy's would be written over them.
            "--config=profile.release.package.shipped.codegen-units=255".to_owned(),
        ];
        let copy = Project { root, cargo_options };
        let files = project.read(&[CHECKED, &["Cargo.toml"]].concat())?;
        for stale in copy.read(&[""])?.keys().filter(|name| !files.contains_key(*name)) {
            fs::remove_file(copy.root.join(stale))?;
        }
        files.iter().try_for_each(|(name, contents)| copy.write(name, contents))?;
        Ok(Self { copy, _lock: lock })
    }

    /// Runs `f` on the copy, with `source` as all of its `src/`.
    pub fn with<R>(&self, source: &Files, f: impl FnOnce(&Project) -> Result<R>) -> Result<R> {
        source.iter().try_for_each(|(name, contents)| self.copy.write(name, contents))?;
        f(&self.copy)
    }
}
