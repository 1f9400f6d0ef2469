//! Reads the library's source, to tell which file uses which. Code under `#[cfg(test)]` is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;
use syn::{Attribute, Item, UseTree, Visibility};

/// The names after `crate::`.
pub type ModulePath = Vec<String>;

pub struct Crate(BTreeMap<ModulePath, Module>);

#[derive(Default)]
struct Module {
    defines: BTreeSet<String>,
    reexports: BTreeSet<String>,
    /// What each `use` calls a thing, or `*`, and its path as written.
    uses: Vec<(String, Vec<String>)>,
    /// The paths that it depends on. A `pub use` only passes a name on, and so is not among them.
    mentions: Vec<Vec<String>>,
    impls: Vec<Vec<String>>,
}

impl Module {
    fn exports(&self, name: &str) -> bool {
        self.defines.contains(name) || self.reexports.contains(name)
    }
}

impl Crate {
    pub fn read() -> Self {
        let mut source = Self(BTreeMap::new());
        source.add(Vec::new(), &Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs"));
        source
    }

    fn add(&mut self, path: ModulePath, file: &Path) {
        let mut module = Module::default();
        for item in syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap().items {
            match &item {
                Item::Mod(child) if child.content.is_none() && !is_test(&child.attrs) => {
                    let folder = file.with_file_name(child.ident.to_string());
                    let file = if folder.is_dir() { folder.join("mod.rs") } else { folder.with_extension("rs") };
                    self.add([&path[..], &[child.ident.to_string()]].concat(), &file);
                }
                Item::Mod(_) => {}
                item => module.visit_item(item),
            }
        }
        self.0.insert(path, module);
    }

    /// Pairs of a module and another whose items it uses, with re-exports followed to their source.
    pub fn imports(&self) -> BTreeSet<(ModulePath, ModulePath)> {
        let of_module = |(from, module): (&ModulePath, &Module)| {
            let targets = module.mentions.iter().filter_map(|path| self.resolve(from, path)?.item());
            targets.filter(|(to, _)| to != from).map(|(to, _)| (from.clone(), to)).collect::<Vec<_>>()
        };
        self.0.iter().flat_map(of_module).collect()
    }

    /// Pairs of a type and a module that gives it methods.
    pub fn inherent_impls(&self) -> Vec<((ModulePath, String), ModulePath)> {
        let impls = self.0.iter().flat_map(|(from, module)| module.impls.iter().map(move |path| (from, path)));
        impls.filter_map(|(from, path)| Some((self.resolve(from, path)?.item()?, from.clone()))).collect()
    }

    /// `None` for a path that leads out of the crate, or to a local variable.
    fn resolve(&self, from: &ModulePath, path: &[String]) -> Option<Target> {
        let mut module = from.clone();
        for name in path {
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                name => match self.look_up(&module, name)? {
                    Target::Module(inner) => module = inner,
                    item => return Some(item),
                },
            }
        }
        Some(Target::Module(module))
    }

    fn look_up(&self, at: &ModulePath, name: &str) -> Option<Target> {
        let (module, child) = (&self.0[at], [&at[..], &[name.to_owned()]].concat());
        if self.0.contains_key(&child) {
            return Some(Target::Module(child));
        }
        if module.defines.contains(name) {
            return Some(Target::Item(at.clone(), name.to_owned()));
        }
        module.uses.iter().find_map(|(alias, path)| match alias.as_str() {
            _ if path[0] == name => None,
            "*" => match self.resolve(at, path)? {
                Target::Module(other) if self.0[&other].exports(name) => self.look_up(&other, name),
                _ => None,
            },
            _ if alias == name => self.resolve(at, path),
            _ => None,
        })
    }
}

enum Target {
    Module(ModulePath),
    Item(ModulePath, String),
}

impl Target {
    fn item(self) -> Option<(ModulePath, String)> {
        if let Self::Item(module, name) = self { Some((module, name)) } else { None }
    }
}

fn is_test(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|it| it.path().is_ident("cfg") && it.parse_args::<syn::Ident>().is_ok_and(|it| it == "test"))
}

fn names(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn flatten(tree: &UseTree, prefix: &[String]) -> Vec<(String, Vec<String>)> {
    let extended = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &extended(&path.ident)),
        UseTree::Name(name) if name.ident == "self" => vec![(prefix.last().unwrap().clone(), prefix.to_vec())],
        UseTree::Name(name) => vec![(name.ident.to_string(), extended(&name.ident))],
        UseTree::Rename(name) => vec![(name.rename.to_string(), extended(&name.ident))],
        UseTree::Glob(_) => vec![("*".to_owned(), prefix.to_vec())],
        UseTree::Group(group) => group.items.iter().flat_map(|tree| flatten(tree, prefix)).collect(),
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(item) if !is_test(&item.attrs) => {
                let uses = flatten(&item.tree, &[]);
                if matches!(item.vis, Visibility::Inherited) {
                    self.mentions.extend(uses.iter().map(|(_, path)| path.clone()));
                } else {
                    self.reexports.extend(uses.iter().map(|(name, _)| name.clone()));
                }
                self.uses.extend(uses);
            }
            Item::Impl(item) if item.trait_.is_none() => {
                if let syn::Type::Path(of_type) = &*item.self_ty {
                    self.impls.push(names(&of_type.path));
                }
            }
            // Our macros that define a type are given its name as their first word with a capital.
            Item::Macro(item) => {
                let words = item.mac.tokens.clone().into_iter().map(|token| token.to_string());
                let defined = words.into_iter().find(|word| word.starts_with(char::is_uppercase));
                self.defines.extend(item.ident.as_ref().map(ToString::to_string).or(defined));
            }
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => drop(self.defines.insert(ident.to_string())),
            _ => {}
        }
        syn::visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A lone name in lower case is nearly always a variable.
        if path.get_ident().is_none_or(|name| name.to_string().starts_with(char::is_uppercase)) {
            self.mentions.push(names(path));
        }
        syn::visit::visit_path(self, path);
    }
}
