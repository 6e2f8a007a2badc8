//! Compares the library's public names and signatures with the list in `public-api.txt`, so that a
//! change to them shows in a review. `RADDLE_BLESS=1` rewrites the list.
//!
//! Most public types are defined in other crates of the workspace, and the tools that list an API do
//! not follow such re-exports. So this reads the sources. What a macro defines is listed by name only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::spanned::Spanned;
use syn::{Fields, Ident, ImplItem, Item, TraitItem, UseTree, Visibility};

/// The path of a module or an item, from the name of its crate.
type Name = Vec<String>;

/// The items of each module of the workspace.
#[derive(Default)]
struct Workspace(BTreeMap<Name, Vec<Item>>);

impl Workspace {
    fn read(crates: &Path) -> Self {
        let mut workspace = Self::default();
        for folder in fs::read_dir(crates).unwrap().map(|entry| entry.unwrap().path()) {
            let name = folder.file_name().unwrap().to_str().unwrap().replace('-', "_");
            let name = if name == "raddle" { name } else { format!("raddle_{name}") };
            if let Some(items) = parse(&folder.join("src/lib.rs")) {
                workspace.add(vec![name], folder.join("src"), items);
            }
        }
        workspace
    }

    /// Adds a module, whose children's files are in `folder`.
    fn add(&mut self, module: Name, folder: PathBuf, mut items: Vec<Item>) {
        // Some macros only add attributes to the items that they are given.
        let wrapped = items.iter().filter_map(|item| match item {
            Item::Macro(call) => call.mac.parse_body::<syn::File>().ok(),
            _ => None,
        });
        items.extend(wrapped.flat_map(|body| body.items).collect::<Vec<_>>());
        for item in &items {
            if let Item::Mod(child) = item {
                let path = folder.join(child.ident.to_string());
                let inline = child.content.as_ref().map(|(_, items)| items.clone());
                let items = inline
                    .or_else(|| parse(&path.with_extension("rs")))
                    .or_else(|| parse(&path.join("mod.rs")));
                self.add(joined(&module, &child.ident), path, items.unwrap_or_default());
            }
        }
        self.0.insert(module, items);
    }

    /// Where the item that `module` calls `path` is defined.
    fn resolve(&self, module: &[String], path: &[String]) -> Name {
        let mut at = module.to_vec();
        for (position, segment) in path.iter().enumerate() {
            let mut imports = self.0.get(&at).into_iter().flatten().flat_map(imports);
            let imported = imports.find(|(name, from)| name == segment && from[0] != *segment);
            at = match (&**segment, imported) {
                ("self", _) => at,
                ("crate", _) => at[..1].to_vec(),
                ("super", _) => at[..at.len() - 1].to_vec(),
                (_, Some((_, from))) if !self.0.contains_key(&joined(&at, segment)) => {
                    self.resolve(&at, &from)
                }
                _ if position == 0 && self.0.contains_key(&path[..1]) => path[..1].to_vec(),
                _ => joined(&at, segment),
            };
        }
        at
    }

    /// Adds the lines for the item at `definition`, which users call `public`.
    fn list(&self, public: &str, definition: &[String], lines: &mut BTreeSet<String>) {
        if let Some(items) = self.0.get(definition) {
            lines.insert(format!("{public}: mod"));
            for item in items.iter().filter(|item| is_public(item)) {
                let own = name_of(item).map(Ident::to_string);
                for name in own.into_iter().chain(imports(item).into_iter().map(|(name, _)| name)) {
                    let definition = self.resolve(definition, &["self".into(), name.clone()]);
                    self.list(&format!("{public}::{name}"), &definition, lines);
                }
            }
            return;
        }
        let (name, module) = definition.split_last().unwrap();
        let mut items = self.0.get(module).into_iter().flatten();
        let item = items.find(|item| name_of(item).is_some_and(|ident| ident == name));
        let parts =
            item.map_or_else(|| vec!["defined by a macro or another project".into()], parts);
        lines.extend(
            parts
                .into_iter()
                .chain(self.methods(definition))
                .map(|part| format!("{public}: {part}")),
        );
    }

    /// The public methods and constants of a type, and the traits that are implemented for it by hand.
    fn methods(&self, definition: &[String]) -> Vec<String> {
        let mut found = Vec::new();
        for (module, items) in self.0.iter().filter(|(module, _)| module[0] == definition[0]) {
            for item in items {
                let Item::Impl(block) = item else { continue };
                let syn::Type::Path(ty) = &*block.self_ty else { continue };
                let path: Name =
                    ty.path.segments.iter().map(|part| part.ident.to_string()).collect();
                if path.last() != definition.last() || self.resolve(module, &path) != definition {
                    continue;
                }
                found
                    .extend(block.trait_.iter().map(|(_, path, _)| format!("impl {}", text(path))));
                found.extend(block.items.iter().filter_map(|member| match member {
                    ImplItem::Fn(it) if is_pub(&it.vis) => Some(text(&it.sig)),
                    ImplItem::Const(it) if is_pub(&it.vis) => {
                        Some(format!("const {}: {}", it.ident, text(&it.ty)))
                    }
                    _ => None,
                }));
            }
        }
        found
    }
}

/// An item's own declaration, and those of its public fields, variants or required methods.
fn parts(item: &Item) -> Vec<String> {
    let field = |(position, field): (usize, &syn::Field)| {
        let name = field.ident.as_ref().map_or(position.to_string(), Ident::to_string);
        format!("{name}: {}", text(&field.ty))
    };
    let variant = |variant: &syn::Variant| match &variant.fields {
        Fields::Unit => format!("variant {}", variant.ident),
        fields => {
            let fields: Vec<_> = fields.iter().enumerate().map(field).collect();
            format!("variant {} {{ {} }}", variant.ident, fields.join(", "))
        }
    };
    let (head, members): (String, Vec<_>) = match item {
        Item::Struct(it) => {
            let fields = it.fields.iter().enumerate().filter(|(_, field)| is_pub(&field.vis));
            ("struct".into(), fields.map(|it| format!("field {}", field(it))).collect())
        }
        Item::Enum(it) => ("enum".into(), it.variants.iter().map(variant).collect()),
        Item::Trait(it) => {
            let method = |member: &TraitItem| {
                if let TraitItem::Fn(it) = member { Some(text(&it.sig)) } else { None }
            };
            ("trait".into(), it.items.iter().filter_map(method).collect())
        }
        Item::Fn(it) => (text(&it.sig), Vec::new()),
        Item::Const(it) => (format!("const {}", text(&it.ty)), Vec::new()),
        Item::Type(it) => (format!("type {}", text(&it.ty)), Vec::new()),
        _ => panic!("this kind of item is not listed yet: {}", text(item)),
    };
    [head].into_iter().chain(members).collect()
}

/// Each name that a `use` brings in, and its path.
fn imports(item: &Item) -> Vec<(String, Name)> {
    fn walk(tree: &UseTree, prefix: &[String]) -> Vec<(String, Name)> {
        match tree {
            UseTree::Path(it) => walk(&it.tree, &joined(prefix, &it.ident)),
            UseTree::Name(it) => vec![(it.ident.to_string(), joined(prefix, &it.ident))],
            UseTree::Rename(it) => vec![(it.rename.to_string(), joined(prefix, &it.ident))],
            UseTree::Group(it) => it.items.iter().flat_map(|tree| walk(tree, prefix)).collect(),
            UseTree::Glob(_) => vec![("*".into(), joined(prefix, &"*"))],
        }
    }
    if let Item::Use(it) = item { walk(&it.tree, &[]) } else { Vec::new() }
}

fn header(item: &Item) -> Option<(&Visibility, Option<&Ident>)> {
    Some(match item {
        Item::Const(it) => (&it.vis, Some(&it.ident)),
        Item::Enum(it) => (&it.vis, Some(&it.ident)),
        Item::Fn(it) => (&it.vis, Some(&it.sig.ident)),
        Item::Mod(it) => (&it.vis, Some(&it.ident)),
        Item::Static(it) => (&it.vis, Some(&it.ident)),
        Item::Struct(it) => (&it.vis, Some(&it.ident)),
        Item::Trait(it) => (&it.vis, Some(&it.ident)),
        Item::Type(it) => (&it.vis, Some(&it.ident)),
        Item::Use(it) => (&it.vis, None),
        _ => return None,
    })
}

fn name_of(item: &Item) -> Option<&Ident> {
    header(item)?.1
}

fn is_public(item: &Item) -> bool {
    header(item).is_some_and(|(visibility, _)| is_pub(visibility))
}

fn is_pub(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn joined(prefix: &[String], last: &impl ToString) -> Name {
    [prefix, &[last.to_string()]].concat()
}

fn parse(file: &Path) -> Option<Vec<Item>> {
    Some(syn::parse_file(&fs::read_to_string(file).ok()?).unwrap().items)
}

/// The source of some syntax, on one line.
fn text(syntax: &impl Spanned) -> String {
    let source = syntax.span().source_text().unwrap();
    let line = source.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace("( ", "(").replace(", )", ")").replace("(mut self", "(self")
}

#[test]
fn the_public_api_is_the_one_that_is_listed() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut lines = BTreeSet::new();
    Workspace::read(folder.parent().unwrap()).list("raddle", &["raddle".into()], &mut lines);
    assert!(!lines.iter().any(|line| line.contains("::*: ")), "public names are chosen one by one");

    let file = folder.join("public-api.txt");
    if std::env::var_os("RADDLE_BLESS").is_some() {
        fs::write(&file, lines.iter().flat_map(|line| [line, "\n"]).collect::<String>()).unwrap();
    }
    let listed: BTreeSet<_> = fs::read_to_string(file).unwrap().lines().map(String::from).collect();
    let added = lines.difference(&listed).map(|line| format!("+ {line}\n"));
    let removed = listed.difference(&lines).map(|line| format!("- {line}\n"));
    let changes: String = added.chain(removed).collect();
    assert!(
        changes.is_empty(),
        "the public API changed; if that is meant, set RADDLE_BLESS=1\n{changes}"
    );
}
