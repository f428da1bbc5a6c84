#!/bin/sh
# npm install of a local tarball; npm run with a worker, a child and loopback HTTP.
. workloads/prelude.sh
needs node npm
export npm_config_cache="$d/cache" npm_config_offline=true npm_config_update_notifier=false npm_config_audit=false npm_config_fund=false npm_config_loglevel=error
mkdir package app; echo '{"name":"hi","version":"1.0.0"}' >package/package.json; echo 'module.exports=42' >package/index.js
tar czf hi.tgz package; cd app
echo '{"name":"app","version":"1.0.0","scripts":{"t":"node t.js"}}' >package.json
cat >t.js <<'X'
const fs=require('fs'),http=require('http'),{Worker}=require('worker_threads');
fs.copyFileSync('t.js','u.js'); fs.watch('.').close(); require('child_process').execSync('true');
const s=http.createServer((q,r)=>r.end(''+require('hi'))).listen(0,'127.0.0.1',()=>
 new Worker('0',{eval:true}).on('exit',async()=>{
  await fs.promises.writeFile('o',await (await fetch('http://localhost:'+s.address().port)).text()); process.exit(0)}));
X
npm install ../hi.tgz >/dev/null; npm run t >/dev/null; [ "$(cat o)" = 42 ]
