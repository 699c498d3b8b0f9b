//! Shops' exports as they come, with made-up rows.

use super::*;

const STALL: &str = r#"Workflow(format: 1, name: "stall",
    catalogues: {"wares": Catalogue(item: "Ware", called: ["product"],
        fields: {
            "brand": Field(type: "Text?"), "price": Field(type: "Money", hard: true), "in_stock": Field(type: "Bool?"),
            "weight": Field(type: "Decimal?", unit: "kg", also: ["net ounces"]),
        }, rankings: {"cheapest": Ranking(weights: {"price": -1})})},
    tools: {"search": Read(args: {"filter": "WareFilter", "skip": "Int"}, returns: "WarePage", via: Search(catalogue: "wares", page: 50))},
    flows: {"find": Flow(examples: ["I am looking for something"], slots: {"query": "WareFilter"}, states: {
        "ask": Ask(slot: "query", say: "What?"),
        "search": Call(tool: "search", args: {"filter": "query", "skip": "0"}, into: "page"),
        "list": Say(say: "{{ page.understood | join(', ') }}", show: "{items: page.items}"),
        "browse": Listen(changed: {"query": Go("search")}),
    })},
)"#;

const SHOPIFY: &str = "Handle,Title,Vendor,Published,Option1 Name,Option1 Value,Option2 Value,Variant SKU,Variant Grams,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Compare At Price,Image Src,Variant Weight Unit,Status
mug,Mug,Kiln,TRUE,Colour,Red,Small,'0041,250,shopify,3,deny,9.00,12.00,a.png,lb,active
mug,,,,,Blue,Large,'0042,400,shopify,0,deny,11.00,,b.png,lb,
mug,,,,,,,,,,,,,,c.png,,
vase,Vase,Kiln,TRUE,Title,Default Title,,V1,1200,,0,deny,30.00,,,kg,active
urn,Urn,Kiln,TRUE,Size,Tall,,U1,900,shopify,1,deny,50.00,,,kg,draft
urn,,,,,Short,,U2,700,shopify,1,deny,40.00,,,kg,
";

const WOOCOMMERCE: &str =
    "ID,Type,SKU,Name,Published,Visibility in catalog,Date sale price starts,Date sale price ends,In stock?,\
Weight (g),Sale price,Regular price,Brands,Parent
1,simple,cap,Cap,1,visible,,,1,100,16,18,Loom,
2,simple,scarf,Scarf,1,visible,2020-01-01 0:00:00,2020-02-01 23:59:59,backorder,200,5,20,Loom,
3,simple,sock,Sock,1,hidden,,,1,,,4,,
4,simple,tie,Tie,-1,visible,,,1,,,7,,
5,variable,coat,Coat,1,visible,,,1,900,,,Loom,
6,variable,cape,Cape,1,hidden,,,1,,,,,
7,grouped,set,Winter set,1,visible,,,1,,,,,
8,variation,,Coat - Grey,1,visible,,,0,,70,90,,coat
9,variation,,Cape - Grey,1,visible,,,1,,,60,,id:6
";

fn stall(file: &str, args: &[&str]) -> (Value, Lines, Deployment) {
    let deployment = Deployment::new();
    let (stall, file) = (deployment.write("stall.ron", STALL), deployment.write("wares.csv", file));
    let report = deployment.wf(&[&["ingest", stall, file, "--strict", "--json"], args].concat()).json();
    (report, deployment.lines(stall, &[]), deployment)
}

/// These fields of every product, the cheapest first.
fn listed(wf: &mut Lines, fields: &[&str]) -> Value {
    let all = items(&wf.say("all", "the cheapest product"));
    all.iter().map(|item| fields.iter().map(|field| item[field].clone()).collect::<Value>()).collect()
}

#[test]
fn a_shopify_export_gives_each_variant_that_is_on_sale() {
    let (report, mut wf, _deployment) = stall(SHOPIFY, &[]);
    assert_eq!((&report["stored"], &report["hidden"]), (&json!(3), &json!(2)));
    assert_eq!(
        listed(&mut wf, &["id", "name", "brand", "price", "weight", "in_stock"]),
        json!([
            ["0041", "Mug - Red / Small", "Kiln", "9.00", 0.25, true],
            ["0042", "Mug - Blue / Large", "Kiln", "11.00", 0.4, false],
            ["V1", "Vase", "Kiln", "30.00", 1.2, true],
        ])
    );
}

#[test]
fn a_woocommerce_export_gives_what_is_shown_at_the_price_in_force() {
    let (report, mut wf, _deployment) = stall(WOOCOMMERCE, &[]);
    assert_eq!((&report["stored"], &report["hidden"]), (&json!(3), &json!(3)));
    assert_eq!(
        listed(&mut wf, &["name", "brand", "price", "weight", "in_stock"]),
        json!([
            ["Cap", "Loom", "16.00", 0.1, true],
            ["Scarf", "Loom", "20.00", 0.2, false],
            ["Coat - Grey", "Loom", "70.00", 0.9, false],
        ])
    );
    let (_, mut wf, _deployment) = stall(WOOCOMMERCE, &["--map", "Sale price="]);
    assert_eq!(listed(&mut wf, &["price"]), json!([["18.00"], ["20.00"], ["90.00"]]));
}

#[test]
fn a_unit_counts_wherever_the_file_gives_it() {
    for (file, args, kilograms) in [
        ("name,price,Grams when packed\nJar,1,500\n", &["--map", "Grams when packed=weight"][..], 0.5),
        ("name,price,Net ounces\nJar,1,16\n", &[], 0.4536),
        ("name,price,Weight,Weight unit\nJar,1,500,g\n", &[], 0.5),
    ] {
        let (_, mut wf, _deployment) = stall(file, args);
        assert_eq!(listed(&mut wf, &["weight"]), json!([[kilograms]]), "{file}");
    }
}

#[test]
fn the_words_of_one_thing_are_all_looked_for() {
    let file = "name,brand,price\nJacket with Hood,Loom,50\nJacket with Belt,Loom,60\nHood,Loom,10\n340 Z2,Ohm,700\nMini,Ohm,200\n";
    let (_, mut wf, _deployment) = stall(file, &[]);
    for (request, wanted) in [
        ("a jacket with a hood", &["Jacket with Hood"][..]),
        ("jacket with hood or belt", &["Jacket with Belt", "Jacket with Hood"]),
        ("jacket or hood", &["Hood", "Jacket with Belt", "Jacket with Hood"]),
        ("Ohm 340 Z2", &["340 Z2"]),
        ("Ohm 340 or less", &["Mini"]),
    ] {
        let mut found = each(&items(&wf.say(request, request)).into(), "name");
        found.sort_by_key(Value::to_string);
        assert_eq!(found, wanted, "{request}");
    }
}

#[test]
fn what_a_field_cannot_rule_out_is_named() {
    let deployment = Deployment::stocked();
    for request in ["a laptop with an SSD, no HDD", "a laptop with a 512GB SSD and no HDD"] {
        let reply = said(&deployment.shop().say(request, request));
        assert!(reply.contains("no HDD"), "{reply}");
    }
}
