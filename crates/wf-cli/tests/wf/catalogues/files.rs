//! Files as people save them.

use super::*;

const CLEAN: &str = "id,name,brand,price,ram_gb,storage_gb,weight_kg
a,Café “Pro”,Dell,1299.00,16,1000,1.37
b,\"Plain, 2\",HP,1339.69,8,512,2
";
const EUROPEAN: &str = "Stock list;;\r\n;;\r\nSKU;Product name;Maker;Cost;Memory;SSD;Weight\r\n\
a;Café “Pro”;Dell;1.299,00;16GB;1 TB;1,37kg\r\n;;;;;;\r\n\r\nb;Plain, 2;HP;1339,69;8 GB;512GB;2000 g\r\n";

/// Every product, as the shop shows it.
fn stored(file: impl AsRef<[u8]>, args: &[&str]) -> Vec<Value> {
    let deployment = Deployment::new();
    deployment.ingest(file, &[args, &["--strict"]].concat()).ok();
    items(&deployment.shop().say("s", "the cheapest laptop"))
}

#[test]
fn each_format_and_encoding_gives_the_same_catalogue() {
    let clean = stored(CLEAN, &[]);
    assert_eq!(each(&json!(clean), "price"), ["1299.00", "1339.69"]);
    assert_eq!((&clean[0]["name"], &clean[0]["weight_kg"]), (&json!("Café “Pro”"), &json!(1.37)));
    let utf_16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", EUROPEAN.replace(';', "\t")).encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let windows_1252 = |c| match c {
        '“' => 0x93,
        '”' => 0x94,
        c => c as u8,
    };
    let files: [Vec<u8>; 10] = [
        EUROPEAN.into(),
        format!("\u{feff}{EUROPEAN}").into(),
        EUROPEAN.chars().map(windows_1252).collect(),
        utf_16(u16::to_le_bytes),
        utf_16(u16::to_be_bytes),
        CLEAN.replace("1299.00", "\"$1,299.00\"").replace('\n', "\r").into(),
        CLEAN.replace("weight_kg", "Weight (g)").replace("1.37", "1370").replace("512,2", "512,2000").into(),
        json!(clean).to_string().into(),
        format!("{:#}", json!({"products": clean})).into(),
        format!("{}\n\n{}\n", clean[0], clean[1]).into(),
    ];
    for file in files {
        assert_eq!(stored(&file, &[]), clean, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn each_rejected_row_has_its_line_and_cause() {
    let file = "id,name,price,ram,colour\na,Good,100,8,red\n\nb,\"Two\nlines\",soon,8,\nc,,100,8,\nd,Vast,100,9000,\n\
                e,Euro,€100,8,\na,Good,100,8,red\na,Good,90,8,red\nf,Wide,1,299,8,red\n";
    let deployment = Deployment::stocked();
    let exit = deployment.ingest(file, &["--strict"]);
    for cause in [
        "line 4: price \"soon\"",
        "line 6: it has no name",
        "line 7: ram_gb \"9000\" is above the field's range, which ends at 256",
        "line 8: price \"€100\" is not in USD",
        "line 10: ",
        "line 11: ",
    ] {
        assert!(exit.err.contains(&format!("file: {cause}")), "{cause}: {exit:?}");
    }
    assert!(exit.finding().contains("is unchanged, because of --strict"));
    assert_eq!(deployment.shop().say("s", "the best laptop")["data"][0]["total"], 7);

    let report: Value =
        serde_json::from_str(deployment.ingest(file, &["--json"]).ok().lines().last().unwrap()).unwrap();
    assert_eq!(
        ["stored", "duplicates", "rejected", "ignored"].map(|it| report[it].clone()),
        [json!(1), json!(1), json!(6), json!(["colour"])]
    );
}

#[test]
fn what_is_ambiguous_or_unreadable_is_named_and_changes_nothing() {
    let deployment = Deployment::stocked();
    let huge = format!("name,price\n\"{}", "x".repeat(2 << 20));
    for (file, cause) in [
        ("name;price\nA;2.500\n", "--decimal"),
        ("name,cost,unit price\nA,1,2\n", "both \"cost\" and \"unit price\" could be `price`"),
        ("name,Cost,Our price\nA,1,2\n", "both \"Cost\" and \"Our price\" could be `price`"),
        ("name,Price (EUR)\nA,100\n", "is not in USD"),
        ("name,colour\nA,red\n", "price"),
        ("[{\"name\": \"A\", \"price\": 1},\n{\"name\": ", "line 2"),
        ("PK\u{3}\u{4}\0\0", "CSV"),
        ("", "it has no rows"),
        (&huge, "MiB"),
    ] {
        deployment.ingest(file, &[]).refused(cause);
    }
    deployment.ingest("name,price\n", &[]).finding();
    assert_eq!(deployment.shop().say("s", "the best laptop")["data"][0]["total"], 7);
    assert_eq!(stored("name;price\nA;2.500\n", &["--decimal", ","])[0]["price"], "2500.00");
    assert_eq!(stored("name,cost,unit price\nA,1,2\n", &["--map", "unit price=price"])[0]["price"], "2.00");
}

#[test]
fn a_total_is_no_product_and_a_remark_no_value() {
    let deployment = Deployment::new();
    let exit = deployment.ingest("sku,name,price,ram\n1,Total,5,16GB (2x8GB)\n,TOTAL,5,\n", &[]);
    assert!(exit.err.contains("line 3: it is a row of totals"), "{exit:?}");
    let turn = deployment.shop().say("s", "16GB of RAM");
    assert_eq!((ids(&turn).as_str(), &turn["data"][0]["relaxed"]), ("1", &json!([])));
}

#[test]
fn a_long_file_with_repeats_is_ranked_whole() {
    let row = |at: u32| format!("P{:05},Model,{},{}\n", (at % 18_000) * 7 % 18_000, 100 + at % 3_000, 4 + at % 2 * 4);
    let (deployment, rows) = (Deployment::new(), (0..9_000).chain(0..9_000).chain(9_000..18_000));
    deployment.ingest(format!("id,name,price,ram\n{}", rows.map(row).collect::<String>()), &["--strict"]).ok();
    let turn = deployment.shop().say("s", "the cheapest laptop with 8GB of RAM");
    assert_eq!((ids(&turn).as_str(), &turn["data"][0]["total"]), ("P00007 P03007 P06007 P09007 P12007", &json!(9_000)));
}
