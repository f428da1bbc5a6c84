#!/bin/sh
# javac and java: a child process, a loopback socket, the local host name.
. workloads/prelude.sh
needs java javac
cat >H.java <<'X'
import java.net.*;
public class H { public static void main(String[] a) throws Exception {
  InetAddress.getLocalHost();
  try (ServerSocket s = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
       Socket c = new Socket("localhost", s.getLocalPort())) {
    c.getOutputStream().write(42);
    System.out.println(s.accept().getInputStream().read() + new ProcessBuilder("true").start().waitFor()); } } }
X
javac -J-XX:TieredStopAtLevel=1 H.java; [ "$(java -cp . H)" = 42 ]
