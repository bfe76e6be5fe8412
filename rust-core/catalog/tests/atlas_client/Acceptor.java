import java.util.Base64;
import java.util.Scanner;
import org.ietf.jgss.GSSContext;
import org.ietf.jgss.GSSCredential;
import org.ietf.jgss.GSSException;
import org.ietf.jgss.GSSManager;
import org.ietf.jgss.Oid;

/** Accepts SPNEGO tokens as Hadoop does: reads one a line, and prints whose it is. */
public final class Acceptor {
  private Acceptor() {}

  public static void main(String[] args) throws GSSException {
    GSSManager manager = GSSManager.getInstance();
    GSSCredential service =
        manager.createCredential(
            manager.createName(args[0], new Oid("1.2.840.113554.1.2.2.1")),
            GSSCredential.INDEFINITE_LIFETIME,
            new Oid("1.3.6.1.5.5.2"),
            GSSCredential.ACCEPT_ONLY);
    for (Scanner lines = new Scanner(System.in); lines.hasNextLine(); ) {
      byte[] token = Base64.getDecoder().decode(lines.nextLine());
      try {
        GSSContext context = manager.createContext(service);
        context.acceptSecContext(token, 0, token.length);
        boolean plain = context.isEstablished() && !context.getCredDelegState();
        System.out.println(plain ? context.getSrcName() : "refused: unfinished or delegated");
      } catch (GSSException refusal) {
        System.out.println("refused: " + refusal.getMessage());
      }
    }
  }
}
