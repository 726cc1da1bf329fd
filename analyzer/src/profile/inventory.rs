//! What the drivers told of devices and kernels.

use crate::Query;
use gputrace_apis::Api;
use gputrace_formats::Fact;
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, BTreeSet};

/// Serializes as an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attributes<'a>(pub &'a [(String, i64)]);

impl Attributes<'_> {
    pub fn get(&self, name: &str) -> Option<i64> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| *value)
    }
}

impl Serialize for Attributes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

/// Devices that are alike make one row.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct DeviceModel<'a> {
    pub api: Api,
    pub name: &'a str,
    pub attributes: Attributes<'a>,
}

#[derive(Serialize)]
pub struct KernelResources<'a> {
    pub name: &'a str,
    #[serde(flatten)]
    pub attributes: Attributes<'a>,
}

impl<'a> Query<'a> {
    pub fn device_models(&self) -> Vec<DeviceModel<'a>> {
        let processes = self.set.members.iter().flat_map(|member| member.trace.processes.values());
        let models = processes.flat_map(|process| &process.facts).filter_map(|fact| match fact {
            Fact::Device(device) => Some(DeviceModel {
                api: device.api,
                name: &device.name,
                attributes: Attributes(&device.attributes),
            }),
            _ => None,
        });
        models.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// In the order of `names`. One name has several rows if it was compiled in several ways.
    pub(super) fn resources(
        &self,
        names: impl Iterator<Item = &'a str>,
    ) -> Vec<KernelResources<'a>> {
        let mut known = BTreeMap::<&str, BTreeSet<_>>::new();
        let kernels = self.set.members.iter().flat_map(|member| member.trace.kernels.values());
        for kernel in kernels.filter(|kernel| !kernel.attributes.is_empty()) {
            known.entry(&kernel.name).or_default().insert(Attributes(&kernel.attributes));
        }
        let rows = |name| {
            known
                .remove(name)
                .into_iter()
                .flatten()
                .map(move |attributes| KernelResources { name, attributes })
        };
        names.flat_map(rows).collect()
    }
}
