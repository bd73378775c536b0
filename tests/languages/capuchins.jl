# Only Base is used, so that no package needs installing.
function table(path)
    header, rows... = split.(readlines(path), ',')
    Dict((row[1], row[2]) => Dict(zip(header, row)) for row in rows)
end

folder = mktempdir()
run(`koshima example capuchins $folder`)
run(`koshima fit $folder/study.toml --out $folder/results --seed 1`)

summary = table("$folder/results/summary.csv")
for (key, expected) in table("tests/reference/capuchins-ewa-ilv-symmetric.csv")
    ours, theirs = (name -> parse(Float64, row[name]) for row in (summary[key], expected))
    @assert abs(ours("mean") - theirs("mean")) <= 4 * hypot(ours("mcse"), theirs("mcse")) key
    @assert abs(ours("sd") / theirs("sd") - 1) <= 0.2 key
end
println("Julia agrees with the reference.")
