-- wrk script. Arguments: a file of bodies to post in turn, each after a line with its length; the
-- pause before each request in ms; then headers as NAME VALUE pairs.
function init(args)
  local file = assert(io.open(args[1], "rb"))
  wrk.method = "POST"
  local pause = tonumber(args[2])
  if pause > 0 then
    delay = function() return pause end
  end
  for i = 3, #args, 2 do
    wrk.headers[args[i]] = args[i + 1]
  end
  local requests, sent = {}, 0
  for length in file:lines() do
    table.insert(requests, wrk.format(nil, nil, nil, file:read(tonumber(length))))
  end
  request = function()
    sent = sent + 1
    return requests[sent % #requests + 1]
  end
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format(
    '{"requests": %d, "failed": %d, "median_us": %d, "p99_us": %d}\n',
    summary.requests, e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(50), latency:percentile(99)))
end
